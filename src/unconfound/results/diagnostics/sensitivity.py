"""How the results move with the number of factors, from the one decomposition."""

import math
from dataclasses import dataclass, field

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.analysis import Outcome
from unconfound.stats.confounding import Evidence
from unconfound.stats.distributions import count_hits, inflation

MOST_FEATURES = 1_000_000
FOLLOWED = 8


@dataclass(frozen=True)
class Run:
    k: int
    hits: int
    inflation: float | None
    top: Array  # the followed features' effects, or F statistics


@dataclass(frozen=True)
class Sensitivity:
    stride: int  # one feature in this many was used
    runs: list[Run] = field(default_factory=list)


def sensitivity(
    method: str, evidence: Evidence, top: dict[str, Array], level: float
) -> dict[str, Sensitivity]:
    """Run the method again at each K that was tried. `top` has each term's best features."""
    stratum, method = evidence.stratum, "calibrated" if method == "none" else method
    followed = {h.name: top[h.name][:FOLLOWED] for h in stratum.design.hypotheses}
    stride = math.ceil(stratum.rows.shape[0] / MOST_FEATURES)
    if stride > 1:
        kept = stratum.with_controls(np.r_[0 : stratum.rows.shape[0] : stride, *followed.values()])
        rows = np.flatnonzero(kept)
        followed = {name: rows.searchsorted(places) for name, places in followed.items()}
        evidence = evidence.subset(rows)

    found = {name: Sensitivity(stride) for name in followed}
    for k in evidence.factors.tried:
        again = Outcome.of(method, evidence.at(k))
        for tests in again.tests():
            name, p = tests.hypothesis.name, tests.p_value
            shown = (tests.statistic if tests.hypothesis.joint else tests.effect)[followed[name]]
            found[name].runs.append(Run(k, count_hits(p, level), inflation(p), shown))
    return found
