"""Standard errors, t and F tests."""

from dataclasses import dataclass, replace

import numpy as np

from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.distributions import TTail, f_tail
from unconfound.stats.noise import Unevenness
from unconfound.stats.projection import Regression
from unconfound.study.design import Design, Hypothesis

INESTIMABLE = 1e6  # gaps that inflate a coefficient's variance this much have removed it


@dataclass(frozen=True)
class Tests:
    """One hypothesis on every feature: NaN marks an untested one, and a joint test's effect."""

    hypothesis: Hypothesis
    effect: Array
    se: Array
    statistic: Array
    df: Array
    p_value: Array


@dataclass(frozen=True)
class Estimates:
    """Effects whose covariance is `variance * unscaled`, or a gappy feature's own multiple."""

    fit: Regression
    unscaled: Array  # t x t
    variance: Array
    df: Array

    @classmethod
    def moderated(
        cls, fit: Regression, unscaled: Array, trend: bool, worth: float = 1.0
    ) -> "Estimates":
        """On a plain least-squares fit, these give limma's test."""
        variance, prior = fit.moderate(fit.variance, trend, worth)
        return cls(fit, unscaled, variance, worth * fit.df + prior)

    def inflated(self, uneven: Unevenness, design: Design, hypothesis: Hypothesis) -> "Estimates":
        inflation = uneven.inflation(design, hypothesis, self.fit.mean)
        return replace(self, variance=self.variance * inflation)


def wald(estimates: Estimates, hypothesis: Hypothesis, *_: object) -> Tests:
    """A t test, or an F test for a joint hypothesis."""
    fit, variance, df = estimates.fit, estimates.variance, estimates.df
    contrast, gappy = hypothesis.contrast, fit.gappy
    effect, size = fit.effect @ contrast.T, len(contrast)
    common = contrast @ estimates.unscaled @ contrast.T
    own = contrast @ fit.gappy_unscaled @ contrast.T
    lost = (np.einsum("gtt->gt", own) > INESTIMABLE * np.diag(common)).any(axis=1)
    untested = np.isnan(variance)
    untested[np.flatnonzero(gappy)[lost]] = True
    effect[untested] = np.nan

    variance = np.maximum(
        variance, 1e-200
    )  # zero, if it is not moderated and the design fits exactly
    if hypothesis.joint:
        own[lost] = common
        solved = effect @ np.linalg.inv(common)
        solved[gappy] = np.linalg.solve(own, effect[gappy, :, None])[:, :, 0]
        statistic = np.vecdot(effect, solved) / (size * variance)
        effect = se = np.full(len(variance), np.nan)
    else:
        effect, se = effect[:, 0], variance * common[0, 0]
        se[gappy], se[untested] = variance[gappy] * own[:, 0, 0], np.nan
        statistic = effect / np.sqrt(se, out=se)

    return Tests(hypothesis, effect, se, statistic, df, _p_values(statistic, size, df))


def _p_values(statistic: Array, size: int, df: Array) -> Array:
    """Complete features share their df, so their t tests come from one table."""
    p_value, most = np.empty(len(statistic)), float(df.max())
    shared = TTail(most) if size == 1 and 0 < most < np.inf else None

    def test(span: slice, block: Array) -> None:
        values, rest = block[:, 0], np.ones(len(block), dtype=bool)
        if shared is not None:
            p_value[span], rest = shared(values), df[span] != most
        squares = values[rest] ** 2 if size == 1 else values[rest]
        p_value[span][rest] = f_tail(squares, size, df[span][rest])

    list(sweep(statistic[:, None], test))
    return p_value
