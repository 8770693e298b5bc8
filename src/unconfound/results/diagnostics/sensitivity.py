"""How the results move with the number of factors, from the one decomposition."""

import math
from dataclasses import dataclass, field

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.analysis import Outcome, adjusted_tests
from unconfound.stats.confounding import Evidence
from unconfound.stats.distributions import count_hits, inflation
from unconfound.study import Study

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
    stratum: str  # whose K was varied
    stride: int  # one feature in this many was used
    runs: list[Run] = field(default_factory=list)


def sensitivity(
    study: Study, method: str, strata: list[Evidence], top: dict[str, Array], level: float
) -> dict[str, Sensitivity]:
    """Run the method again at each K of a term's main stratum. `top` has its best features."""
    method, p = "calibrated" if method == "none" else method, study.rows.shape[0]
    followed = {name: rows[:FOLLOWED] for name, rows in top.items()}
    if (stride := math.ceil(p / MOST_FEATURES)) > 1:
        rows = np.flatnonzero(
            strata[0].stratum.with_controls(np.r_[0:p:stride, *followed.values()])
        )
        followed = {name: rows.searchsorted(places) for name, places in followed.items()}
        strata = [evidence.subset(rows) for evidence in strata]

    found: dict[str, Sensitivity] = {}
    chosen = [Outcome.of(method, evidence) for evidence in strata] if len(strata) > 1 else []
    for i, evidence in enumerate(strata):
        own = [h for h in study.design.hypotheses if study.bearing(h.name)[0] == i]
        found |= {h.name: Sensitivity(evidence.stratum.name, stride) for h in own}
        for k in evidence.factors.tried if own else []:
            again = [*chosen[:i], Outcome.of(method, evidence.at(k)), *chosen[i + 1 :]]
            for tests in adjusted_tests(again, own):
                name, p_value = tests.hypothesis.name, tests.p_value
                shown = (tests.statistic if tests.hypothesis.joint else tests.effect)[
                    followed[name]
                ]
                found[name].runs.append(
                    Run(k, count_hits(p_value, level), inflation(p_value), shown)
                )
    return found
