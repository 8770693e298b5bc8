"""A method's second part: where a feature's variance comes from."""

from dataclasses import replace

import numpy as np

from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.effects import Blend, refit, subtract
from unconfound.stats.inference import Estimates
from unconfound.stats.noise import Unevenness
from unconfound.stats.projection import Regression


class Variance:
    """The residual variance of the fit on [X, Ĉ], as in the paper."""

    fit = staticmethod(refit)

    def view(self, evidence: Evidence) -> Evidence:
        """The samples, as this variance weighs them."""
        return evidence

    def uneven(self, evidence: Evidence) -> Unevenness:
        return Unevenness()

    def of(self, fit: Regression, adjustment: Adjustment, family: int, trend: bool) -> Estimates:
        """The estimates, with the variances that a family's tests use."""
        return Estimates(fit, adjustment.unscaled, fit.variance, fit.df)

    def chance(self, adjustment: Adjustment) -> tuple[float, float]:
        """The scale of a factor's confounding statistic by chance, and that scale's own df."""
        return 1.0, np.inf


class LikelihoodVariance(Variance):
    """The factors cost no degrees of freedom, and the variance counts as known."""

    def of(self, fit: Regression, adjustment: Adjustment, family: int, trend: bool) -> Estimates:
        variance = fit.variance * fit.df / (fit.df + adjustment.k)
        return Estimates(fit, adjustment.unscaled, variance, np.full(len(fit.df), np.inf))


class HeldOutVariance(Variance):
    """The variance along the held-out direction, moderated. Each sample has its own weight."""

    fit = staticmethod(subtract)

    def view(self, evidence: Evidence) -> Evidence:
        return evidence.whitened()

    def uneven(self, evidence: Evidence) -> Unevenness:
        return evidence.weights.samples.noise

    def of(self, fit: Regression, adjustment: Adjustment, family: int, trend: bool) -> Estimates:
        column = family if adjustment.doubt.shape[1] > 1 else 0
        worth = Blend.of(adjustment).df[column] / (adjustment.design.df - adjustment.k)
        own = replace(fit, variance=fit.variance[:, column])
        return Estimates.moderated(own, adjustment.unscaled, trend, worth)

    def chance(self, adjustment: Adjustment) -> tuple[float, float]:
        k, m = adjustment.k, adjustment.design.df
        return adjustment.factors.held_out.excess * m / max(k, 1), m - k
