"""Standard errors, t and F tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.confounding import Adjustment
from unconfound.stats.distributions import TTail, f_tail
from unconfound.stats.methods import METHODS
from unconfound.stats.methods.adaptive import adapt
from unconfound.stats.moderation import moderate
from unconfound.stats.projection import Regression
from unconfound.study import Stratum
from unconfound.study.design import Hypothesis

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


def unadjusted_tests(stratum: Stratum, projection: Regression) -> Iterator[Tests]:
    """Ordinary least squares on X."""
    design = stratum.design
    for hypothesis in design.hypotheses:
        yield _test(hypothesis, projection, design.unscaled, projection.variance, projection.df)


def adjusted_tests(
    method: str, stratum: Stratum, adjustment: Adjustment, effects: Regression
) -> Iterator[Tests]:
    design, variance, df = stratum.design, effects.variance, effects.df
    in_sample = design.df - adjustment.k
    if adjustment.held_out is not None:
        worth = adjustment.held_out.df / in_sample
        variance, prior = moderate(variance, df, worth, effects.mean if stratum.trend else None)
        df = worth * df + prior
    elif METHODS[method].z_tests:
        variance, df = variance * df / (df + adjustment.k), np.full(len(df), np.inf)

    unscaled = adjustment.unscaled(design)
    for hypothesis in design.hypotheses:
        tests = _test(hypothesis, effects, unscaled, variance, df)
        if effects.weak.shape[1] and not hypothesis.joint:
            contrast = hypothesis.contrast[0]
            weak_variance = np.sum((adjustment.weak_omega @ contrast) ** 2) / design.df
            strong_variance = contrast @ unscaled @ contrast - weak_variance
            _adapt(tests, effects, np.sqrt(variance), strong_variance, weak_variance)
        yield tests


def _test(
    hypothesis: Hypothesis, fit: Regression, unscaled: Array, variance: Array, df: Array
) -> Tests:
    contrast, gappy = hypothesis.contrast, fit.gappy
    effect, size = fit.effect @ contrast.T, len(contrast)
    common = contrast @ unscaled @ contrast.T
    own = contrast @ fit.gappy_unscaled @ contrast.T
    lost = (np.einsum("gtt->gt", own) > INESTIMABLE * np.diag(common)).any(axis=1)
    untested = np.isnan(variance)
    untested[np.flatnonzero(gappy)[lost]] = True
    effect[untested] = np.nan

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


def _adapt(
    tests: Tests, fit: Regression, sd: Array, strong_variance: float, weak_variance: float
) -> None:
    """Rewrite the rows that `adaptive` applies to: those of complete features."""
    rows = ~fit.gappy & np.isfinite(tests.p_value)
    if weak_variance == 0 or not rows.any():
        return
    weak, sd = fit.weak[rows] @ tests.hypothesis.contrast[0], sd[rows]
    effect, se, tests.p_value[rows] = adapt(
        tests.effect[rows] / sd, weak / sd, strong_variance, weak_variance, tests.df[rows][0]
    )
    tests.effect[rows], tests.se[rows], tests.statistic[rows] = effect * sd, se * sd, effect / se
