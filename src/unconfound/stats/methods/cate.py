"""Maximum-likelihood factor analysis, then Huber regression (Wang et al. 2017)."""

import numpy as np

from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.decomposition import Residuals, decompose, gram, leading_vectors

HUBER = 1.345
ROUNDS = 30
TOLERANCE = 1e-3  # on a mean change in log variance, and on Ω̂ in standard errors


def cate(evidence: Evidence) -> Adjustment:
    evidence, variance = _maximum_likelihood(evidence)
    moments = evidence.moments(evidence.weights.used)
    omega = moments.omega(corrected=False)
    for column in range(omega.shape[1]):
        omega[:, column] = _huber(evidence, variance, column, omega[:, column])
    return evidence.adjust(omega, moments)


def _maximum_likelihood(evidence: Evidence) -> tuple[Evidence, Array]:
    """Alternate the noise variances with the principal components of the rows scaled by them."""
    design, used, k = evidence.stratum.design, evidence.weights.used, evidence.k
    variance = _variance(evidence, np.ones(k))
    for _ in range(ROUNDS):
        rows = Residuals(
            evidence.weights.completed(evidence.stratum), design.basis, used / variance
        )
        spectrum = decompose(rows, gram(rows))
        evidence = evidence.along(leading_vectors(rows, spectrum, k))
        signal = np.maximum(1 - design.df / (spectrum.values[:k] * spectrum.features), 0)
        previous, variance = variance, _variance(evidence, signal)
        if np.abs(np.log(variance / previous)[used]).mean() < TOLERANCE:
            break
    return evidence, variance


def _variance(evidence: Evidence, signal: Array) -> Array:
    """What is left of each feature's variance, if this share of each component is signal."""
    common = sweep(evidence.factors.loadings, lambda _, loadings: loadings**2 @ signal)
    whole = evidence.squares / evidence.stratum.design.df
    return np.maximum(whole - np.concatenate(list(common)), 1e-6 * whole)


def _huber(evidence: Evidence, variance: Array, column: int, omega: Array) -> Array:
    scale = np.sqrt(evidence.stratum.design.unscaled[column, column])
    bound = HUBER * scale * np.sqrt(variance)

    def weight(span: slice, loadings: Array) -> Array:
        residual = np.abs(evidence.effect[span, column] - loadings @ omega)
        return evidence.weights.precision[span].astype(bool) / np.maximum(residual / bound[span], 1)

    for _ in range(ROUNDS):
        previous, omega = omega, evidence.moments(weight).omega(corrected=False)[:, column]
        if np.abs(omega - previous).max() < TOLERANCE * scale:
            break
    return omega
