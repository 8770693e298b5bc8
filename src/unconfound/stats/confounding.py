"""Ω, the regression of the hidden factors on the tested covariates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unconfound.matrix.blocks import WHOLE, Array, Rows, Shard, sweep, total
from unconfound.matrix.stores import Product
from unconfound.stats.factors import Factors
from unconfound.stats.projection import Regression
from unconfound.stats.weights import Weights
from unconfound.study import Stratum
from unconfound.study.design import Design, Hypothesis, remove


@dataclass(frozen=True)
class Moments:
    """Weighted sums over features of z zᵀ, for z = (1, ℓ̂ (K), y1 (t), σ̂² / m)."""

    sums: Array
    k: int

    @property
    def loadings(self) -> Array:
        """L̂ᵀ W L̂."""
        return self.sums[1 : self.k + 1, 1 : self.k + 1]

    @property
    def bias(self) -> float:
        """b: what the loadings' own errors add to the diagonal of L̂ᵀ W L̂."""
        return float(self.sums[0, -1])

    @property
    def strength(self) -> Array:
        """λ / ρ for each factor."""
        return np.diag(self.loadings) / self.bias - 1

    def omega(self, corrected: bool) -> Array:
        """(L̂ᵀ W L̂ - b I)⁻¹ L̂ᵀ W Y1, K x t; without the correction, b = 0."""
        cross = self.sums[1 : self.k + 1, self.k + 1 : -1]
        return np.linalg.solve(self.loadings - corrected * self.bias * np.eye(self.k), cross)

    def error(self, features: int, m: int) -> Array:
        """The variance of each row of the corrected Ω̂, over that of an effect of unit noise."""
        inverse = np.linalg.inv(self.loadings - self.bias * np.eye(self.k))
        return self.bias * m / features * np.vecdot(inverse @ self.loadings, inverse)


@dataclass(frozen=True)
class Evidence:
    """What a method may use to estimate Ω."""

    stratum: Stratum
    projection: Regression
    weights: Weights
    factors: Factors
    shard: Shard = WHOLE  # the features of `projection` and `factors`

    @property
    def k(self) -> int:
        return self.factors.k

    @cached_property
    def coverage(self) -> Array:
        """The share of Y2 that a feature has. Its loadings shrink by as much."""
        return self.projection.df / self.stratum.design.df

    @cached_property
    def effect(self) -> Array:
        """Y1, shrunk to match the loadings, and zero for an unused feature."""
        return self.projection.effect * (self.coverage * self.weights.used)[:, None]

    @cached_property
    def squares(self) -> Array:
        """‖y2‖², and one for an unused feature."""
        return np.where(self.weights.used, self.projection.variance * self.projection.df, 1)

    def noise(self, features: slice | Array, loadings: Array) -> Array:
        """σ̂² = (‖y2‖² - m ‖ℓ̂‖²) / (m - K)."""
        m = self.stratum.design.df
        return (self.squares[features] - m * np.vecdot(loadings, loadings)) / (m - self.k)

    def sums(self, features: slice | Array, loadings: Array, weight: Array) -> Array:
        noise = self.noise(features, loadings) / self.stratum.design.df
        z = np.column_stack([np.ones(len(noise)), loadings, self.effect[features], noise])
        z *= np.sqrt(weight, dtype=float)[:, None]
        return z.T @ z

    def moments(self, weight: Array | Callable[[slice, Array], Array]) -> Moments:
        """Sum over all features. `weight` is a vector, or a function of a block of loadings."""

        def add(span: slice, loadings: Array) -> Array:
            weights = weight(span, loadings) if callable(weight) else weight[span]
            return self.sums(span, loadings, weights)

        return Moments(total(sweep(self.factors.loadings, add)), self.k)

    def whitened(self) -> "Evidence":
        """With each sample weighted, as in the weighted decomposition."""
        projection = self.weights.projection
        if self.shard != WHOLE:
            projection = projection.take(np.r_[self.shard.of(len(projection.df))])
        return replace(
            self, stratum=self.stratum.scaled(self.weights.samples.scale), projection=projection
        )

    def at(self, k: int) -> "Evidence":
        return replace(self, factors=self.factors.at(k))

    def subset(self, kept: Array) -> "Evidence":
        """These features, in ascending order."""
        weights, factors = self.weights.subset(kept), self.factors.subset(kept)
        return Evidence(self.stratum.subset(kept), self.projection.take(kept), weights, factors)

    def along(self, vectors: Array) -> "Evidence":
        """The same evidence, with other orthonormal factors in the complement of X."""
        rows = self.weights.completed(self.stratum)
        loadings = Product(rows, vectors / np.sqrt(self.stratum.design.df))
        return replace(self, factors=Factors(vectors.shape[1], vectors, loadings))

    def adjust(self, omega: Array, moments: Moments) -> "Adjustment":
        none = np.zeros(self.k)
        return Adjustment(self.stratum.design, self.factors, omega, moments, none[:, None], none)

    def adjust_for(self, hidden: Array) -> "Adjustment":
        """Express any estimate of C, n x K, as factors in Y2 and their Ω."""
        design = self.stratum.design
        vectors, triangle = np.linalg.qr(remove(design.basis, hidden.T).T)
        omega = np.sqrt(design.df) * np.linalg.solve(triangle.T, hidden.T @ design.estimator)
        evidence = self.along(vectors)
        return evidence.adjust(omega, evidence.moments(self.weights.used))


@dataclass(frozen=True)
class Adjustment:
    """A method's estimate of the hidden factors."""

    design: Design
    factors: Factors
    omega: Array  # K x t
    moments: Moments
    # K x 1, or K x families: how much of a factor's chance imbalance may be left, as a variance.
    doubt: Array
    error: Array  # K: Ω̂'s own error, as `Moments.error` gives it, if the variance is to count it

    @property
    def k(self) -> int:
        return len(self.omega)

    @property
    def hidden(self) -> Array:
        """Ĉ = √m Q_X V + X_tested Ω̂ᵀ."""
        tested = self.design.matrix[:, self.design.tested]
        return np.sqrt(self.design.df) * self.factors.vectors + tested @ self.omega.T

    @property
    def unscaled(self) -> Array:
        """The covariance of the effects in units of a feature's variance, t x t."""
        return self.design.unscaled + self.omega.T @ self.omega / self.design.df

    def bias(self, loadings: Rows) -> Array:
        """L̂ Ω̂."""
        return np.concatenate(list(sweep(loadings, lambda _, block: block @ self.omega)))

    def by_factor(self, hypothesis: Hypothesis) -> Array:
        """Each factor's term of tr(Ω̂ [(XᵀX)⁻¹_TT]⁻¹ Ω̂ᵀ): χ² on |T| df if it is not confounded."""
        return np.square(self.omega @ hypothesis.standardising(self.design.unscaled)).sum(axis=1)

    def signs(self) -> Array:
        """The sign that makes each factor's largest loading positive."""

        def extremes(_: slice, loadings: Array) -> Array:
            by_factor = np.ascontiguousarray(loadings.T)
            return np.array([by_factor.max(axis=1), -by_factor.min(axis=1)])

        highest, deepest = np.max(list(sweep(self.factors.loadings, extremes)), axis=0)
        return np.where(highest >= deepest, 1.0, -1.0)
