"""Adjust each feature for the weak factors only as far as the data say that it needs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.distributions import TTail
from unconfound.stats.inference import Adjusted, Tests, plain
from unconfound.study.design import Hypothesis

WEAK = 5  # a factor whose strength, in units of noise, is below this
# The prior variances of a feature's bias from weak factors, in units of its estimate's noise.
COMPONENTS = np.concatenate([[0], np.geomspace(0.2, 400, 8)])[:, None]
ROUNDS = 200
STEP, LARGEST = 1 / 512, 14.0  # of the histogram, in asinh(z)


def adaptive(hypothesis: Hypothesis, strata: Sequence[Adjusted]) -> Tests:
    """Only a t test against zero, in one stratum and on a complete feature, is adapted."""
    tests, estimates, adjustment = (
        plain(hypothesis, strata),
        strata[0].estimates,
        strata[0].adjustment,
    )
    own = adjustment.design.named(hypothesis.name)
    contrast = own.contrast[0]
    omega = adjustment.omega @ contrast * (adjustment.moments.strength < WEAK)
    rows = ~estimates.fit.gappy & np.isfinite(tests.p_value)
    if hypothesis.joint or hypothesis.least or len(strata) > 1 or not omega.any() or not rows.any():
        return tests
    weak = replace(adjustment, omega=omega).bias(adjustment.factors.loadings)[rows]
    sd, weak_variance = (
        np.sqrt(estimates.variance_for(own)[rows]),
        omega @ omega / adjustment.design.df,
    )
    strong_variance = contrast @ estimates.unscaled @ contrast - weak_variance
    effect, se, p_value = found = np.array([tests.effect, tests.se, tests.p_value])
    found[:, rows] = _adapt(
        effect[rows] / sd, weak / sd, strong_variance, weak_variance, tests.df[rows][0]
    )
    found[:2, rows] *= sd
    return Tests(hypothesis, effect, se, effect / se, tests.df, p_value)


def _adapt(
    effect: Array, weak: Array, strong_variance: float, weak_variance: float, df: float
) -> Array:
    """Return the effects, their standard errors and p-values, as three rows.

    All is in units of each feature's standard deviation. `weak` is what the full adjustment took
    off `effect` for the weak factors: the bias δ, plus noise of variance `weak_variance`.
    """
    prior = _fit_prior(weak / np.sqrt(weak_variance))
    kept = prior[:, 0] > 1e-12
    components, prior = COMPONENTS[kept], prior[kept]
    shrinkage = components / (1 + components)
    variance = strong_variance + shrinkage * weak_variance
    two_sided = TTail(df)

    def test(_: slice, block: Array) -> Array:
        estimate, raw = block[:, 1], block[:, 0] + block[:, 1]
        posterior = prior * _likelihood(estimate**2 / weak_variance, components)
        posterior /= posterior.sum(axis=0)
        mean = (shrinkage.T @ posterior)[0]
        spread = (variance.T @ posterior)[0] + (
            (shrinkage.T**2 @ posterior)[0] - mean**2
        ) * estimate**2
        z = (raw - shrinkage * estimate) / np.sqrt(variance)
        tail = two_sided(z) / 2
        same_side = (z > 0) == (raw > mean * estimate)
        beyond = np.einsum("cg,cg->g", posterior, np.where(same_side, tail, 1 - tail))
        p_value = 2 * np.minimum(beyond, np.maximum(1 - beyond, 0))
        return np.array([raw - mean * estimate, np.sqrt(spread), p_value])

    return np.concatenate(list(sweep(np.column_stack([effect, weak]), test)), axis=1)


def _likelihood(squares: Array, components: Array) -> Array:
    """Components x features, relative to the widest component, so that it cannot all underflow."""
    precision = 1 / (1 + components)
    return np.sqrt(precision) * np.exp(-0.5 * (precision - precision[-1]) * squares)


def _fit_prior(z: Array) -> Array:
    """The components' weights, by EM on a fine histogram of the estimates."""
    grid = np.sinh(np.arange(0, LARGEST, STEP))
    bins = np.minimum(np.rint(np.arcsinh(np.abs(z)) / STEP), len(grid) - 1).astype(int)
    counts = np.bincount(bins, minlength=len(grid))
    likelihood, counts = _likelihood(grid[counts > 0] ** 2, COMPONENTS), counts[counts > 0]
    prior = np.full(len(COMPONENTS), 1 / len(COMPONENTS))
    for _ in range(ROUNDS):
        prior *= likelihood @ (counts / (prior @ likelihood)) / len(z)
    return prior[:, None]
