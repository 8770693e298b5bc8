"""How the results move with the number of factors, from the one decomposition."""

import math
from typing import Any

import numpy as np

from unconfound.stats.analysis import Outcome, run_method
from unconfound.results.diagnostics import compact
from unconfound.stats.distributions import count_hits, inflation
from unconfound.stats.factors import Factors
from unconfound.stats.weights import Weights

MOST_FEATURES = 1_000_000
FOLLOWED = 8


def sensitivity(
    outcome: Outcome,
    weights: Weights,
    across: list[Factors],
    top: dict[str, list[int]],
    level: float,
) -> dict[str, Any]:
    """Run the method again on each of the factor analyses `across` K.

    `top` gives each term's features, best first.
    """
    stratum, projection = outcome.stratum, outcome.projection
    method = "calibrated" if outcome.method == "none" else outcome.method
    followed = {
        h.name: np.array(top[h.name][:FOLLOWED], dtype=int) for h in stratum.design.hypotheses
    }
    stride = math.ceil(stratum.rows.shape[0] / MOST_FEATURES)
    if stride > 1:
        kept = stratum.with_controls(np.r_[0 : stratum.rows.shape[0] : stride, *followed.values()])
        rows = np.flatnonzero(kept)
        followed = {name: np.searchsorted(rows, places) for name, places in followed.items()}
        stratum, projection = stratum.subset(kept), projection.subset(kept)
        weights = Weights(weights.precision[kept], weights.gappy[kept])
        across = [factors.subset(rows) for factors in across]

    terms: dict[str, list[Any]] = {name: [] for name in followed}
    for factors in across:
        again = run_method(method, stratum, projection, weights, factors)
        for tests in again.tests():
            name = tests.hypothesis.name
            shown = tests.statistic if tests.hypothesis.joint else tests.effect
            terms[name].append(
                {
                    "k": again.adjustment.k,
                    "hits": count_hits(tests.p_value, level),
                    "lambda": inflation(tests.p_value),
                    "top": compact(shown[followed[name]]),
                }
            )
    return {"method": method, "stride": stride, "terms": terms}
