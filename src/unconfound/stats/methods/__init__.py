"""The methods. Each is three small parts: its estimate of Ω, its variance, and its test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.inference import Adjusted, Tests, plain
from unconfound.stats.methods import adaptive, calibrated, cate, closed_form, ruv, sva, total
from unconfound.stats.projection import Regression
from unconfound.stats.variances import HeldOutVariance, LikelihoodVariance, Variance
from unconfound.stats.weights import Scaling
from unconfound.study.design import Hypothesis


@dataclass(frozen=True)
class Method:
    omega: Callable[[Evidence], Adjustment]
    variance: Variance = Variance()
    test: Callable[[Hypothesis, Sequence[Adjusted]], Tests] = plain
    scaling: Scaling = "plain"  # the decomposition that it starts from

    def confounding(self, evidence: Evidence) -> Adjustment:
        evidence = self.variance.view(evidence)
        return self.omega(evidence) if evidence.k else closed_form.naive(evidence)

    def effects(self, evidence: Evidence, adjustment: Adjustment) -> Regression:
        return self.variance.fit(self.variance.view(evidence), adjustment)


METHODS = {
    "total": Method(total.imbalance, HeldOutVariance(), total.combined, "weighted"),
    "calibrated": Method(calibrated.calibrated, HeldOutVariance(), plain, "weighted"),
    "adaptive": Method(calibrated.calibrated, HeldOutVariance(), adaptive.adaptive, "weighted"),
    "bc": Method(closed_form.bc),
    "bc-weighted": Method(closed_form.bc_weighted),
    "naive": Method(closed_form.naive),
    "dsva": Method(closed_form.dsva),
    "cate": Method(cate.cate, LikelihoodVariance()),
    "sva": Method(sva.sva),
    "ruv2": Method(ruv.ruv2),
    "ruv4": Method(ruv.ruv4),
    "none": Method(closed_form.none, scaling="weighted"),
}
