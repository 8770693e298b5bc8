"""A method's second part: where a feature's variance comes from."""

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.confounding import Adjustment
from unconfound.stats.effects import refit, subtract
from unconfound.stats.moderation import moderate
from unconfound.stats.projection import Regression


class Variance:
    """The residual variance of the fit on [X, Ĉ], as in the paper."""

    fit = staticmethod(refit)

    def of(self, fit: Regression, adjustment: Adjustment, trend: bool) -> tuple[Array, Array]:
        """The variances that the tests use, and their degrees of freedom."""
        return fit.variance, fit.df

    def chance(self, adjustment: Adjustment) -> tuple[float, float]:
        """The scale of a factor's confounding statistic by chance, and that scale's own df."""
        return 1.0, np.inf


class LikelihoodVariance(Variance):
    """The factors cost no degrees of freedom, and the variance counts as known."""

    def of(self, fit: Regression, adjustment: Adjustment, trend: bool) -> tuple[Array, Array]:
        return fit.variance * fit.df / (fit.df + adjustment.k), np.full(len(fit.df), np.inf)


class HeldOutVariance(Variance):
    """The variance along the held-out direction, moderated."""

    fit = staticmethod(subtract)

    def of(self, fit: Regression, adjustment: Adjustment, trend: bool) -> tuple[Array, Array]:
        worth = adjustment.factors.held_out.df / (adjustment.design.df - adjustment.k)
        variance, prior = moderate(fit.variance, fit.df, worth, fit.mean if trend else None)
        return variance, worth * fit.df + prior

    def chance(self, adjustment: Adjustment) -> tuple[float, float]:
        k, m = adjustment.k, adjustment.design.df
        return adjustment.factors.held_out.excess * m / max(k, 1), m - k
