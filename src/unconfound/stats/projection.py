"""Least squares of every feature on a design: Y1, and what is left in Y2."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

from unconfound.matrix.blocks import WHOLE, Array, Shard, sweep
from unconfound.stats.gaps import fill
from unconfound.study import Stratum, Study, Untested
from unconfound.study.design import Design

CONSTANT = 1e-12  # a residual this small against the values is rounding error
FEWEST_DF = 2  # for a feature with gaps


@dataclass(frozen=True)
class Regression:
    """Per-feature estimates. The variance is NaN for a feature that cannot be tested."""

    effect: Array  # p x t
    variance: Array  # p; or p x families, if it is held out
    df: Array  # p, whole numbers
    n: Array  # p: the samples observed
    mean: Array  # p
    gappy: Array  # p: whether the feature has gaps, and enough values to be fitted
    gappy_unscaled: Array  # one t x t for each of those

    @property
    def testable(self) -> Array:
        return np.isfinite(self.variance if self.variance.ndim == 1 else self.variance[:, 0])

    @classmethod
    def join(cls, parts: Iterable["Regression"]) -> "Regression":
        """Append each part as it comes, so that they are never all in memory beside the whole."""
        joined: dict[str, Array] = {}
        for part in parts:
            for name, values in vars(part).items():
                whole = joined.setdefault(name, np.empty(0, values.dtype))
                whole.resize(len(whole) + len(values), *values.shape[1:], refcheck=False)
                whole[len(whole) - len(values) :] = values
        return cls(**joined)

    def subset(self, kept: Array) -> "Regression":
        """The features that a mask keeps."""
        masks = {"gappy_unscaled": kept[self.gappy]}
        return Regression(*(getattr(self, f.name)[masks.get(f.name, kept)] for f in fields(self)))


def project(stratum: Stratum, shard: Shard = WHOLE) -> Regression:
    """Fit a shard's features on the stratum's design."""
    design = stratum.design
    return Regression.join(sweep(stratum.rows, lambda _, y: regress(y, design), shard))


def regress(block: Array, design: Design, share: Array | None = None) -> Regression:
    """Fit each row over the samples that it has.

    With `share` (K x families), the design ends in K factors, and the variance is the held-out one:
    the squared scores on those factors get their shares, and the residual variance the rest.
    """
    (p, n), t = block.shape, len(design.tested)
    observed, df = np.full(p, n, dtype=np.int32), np.full(p, design.df, dtype=np.int32)
    unscaled = np.empty((0, t, t))
    scores = block @ design.basis
    gappy = np.isnan(scores[:, 0])
    if gappy.any():
        filled = fill(block[gappy], design)
        block = block.copy()
        block[gappy], observed[gappy], df[gappy] = filled.values, filled.observed, filled.df
        scores[gappy] = filled.values @ design.basis
        enough = (filled.df >= FEWEST_DF) & (filled.observed > 0)
        df[np.flatnonzero(gappy)[~enough]] = 0
        gappy[gappy], unscaled = enough, filled.unscaled[enough]

    residual = scores @ design.basis.T
    residual -= block
    squares = np.vecdot(residual, residual)
    testable = (df > 0) & (squares > CONSTANT**2 * np.vecdot(scores, scores) * (1 + 1e6 * gappy))
    variance = np.where(testable, squares, np.nan) / np.maximum(df, 1)
    if share is not None:
        on_factors = scores[:, scores.shape[1] - len(share) :]
        variance = np.outer(variance, 1 - share.sum(axis=0)) + on_factors**2 @ share
    effect, mean = scores @ (design.basis.T @ design.estimator), scores @ design.basis.mean(axis=0)
    return Regression(effect, variance, df, observed, mean, gappy, unscaled)


def with_gappy(complete: Regression, gappy: Regression) -> Regression:
    """Replace the rows of the features that have gaps by their own fits."""
    merged = {}
    for name in ("effect", "variance", "df", "gappy"):
        merged[name] = getattr(complete, name).copy()
        merged[name][complete.gappy] = getattr(gappy, name)
    return replace(complete, gappy_unscaled=gappy.gappy_unscaled, **merged)


def untested_codes(study: Study, fit: Regression) -> Array:
    """Why each feature has no statistics: a reason found on reading it, or else on fitting it."""
    codes = study.untested.copy()
    failed = ~fit.testable & (codes == 0)
    codes[failed] = np.where(fit.df[failed] > 0, Untested.constant, Untested.too_few_values)
    return codes
