"""The methods. Each is one way to estimate Ω, or Ĉ, inside the shared steps."""

from collections.abc import Callable
from dataclasses import dataclass

from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.methods import calibrated, cate, paper, ruv, sva
from unconfound.stats.weights import Scaling


@dataclass(frozen=True)
class Method:
    estimate: Callable[[Evidence], Adjustment]
    scaling: Scaling = "plain"  # the decomposition that it starts from
    adaptive: bool = False
    z_tests: bool = False


METHODS = {
    "calibrated": Method(calibrated.calibrated, "weighted"),
    "adaptive": Method(calibrated.calibrated, "weighted", adaptive=True),
    "bc": Method(paper.bc),
    "bc-weighted": Method(paper.bc_weighted),
    "naive": Method(paper.naive),
    "dsva": Method(paper.dsva),
    "cate": Method(cate.cate, z_tests=True),
    "sva": Method(sva.sva),
    "ruv2": Method(ruv.ruv2),
    "ruv4": Method(ruv.ruv4),
    "none": Method(paper.none, "weighted"),
}


def estimate_confounding(method: str, evidence: Evidence) -> Adjustment:
    if evidence.k == 0 and method != "none":
        return paper.naive(evidence)
    return METHODS[method].estimate(evidence)
