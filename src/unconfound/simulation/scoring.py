"""Score p-values against a known truth."""

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.distributions import benjamini_hochberg, null_share

FAR_TAIL = 1e-4


def score(p: Array, affected: Array, level: float, storey: bool = False) -> dict[str, float]:
    """The false discovery proportion, the power, and how overfull the nulls' far tail is."""
    tested = ~np.isnan(p)
    hits = benjamini_hochberg(p) * (null_share(p) if storey else 1) <= level
    return {
        "fdp": np.count_nonzero(hits & ~affected) / max(int(hits.sum()), 1),
        "power": np.count_nonzero(hits & affected) / max(int((affected & tested).sum()), 1),
        "null_tail": float(np.mean(p[tested & ~affected] < FAR_TAIL)) / FAR_TAIL,
    }
