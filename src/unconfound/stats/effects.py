"""The adjusted effects: least squares of every feature on [X, Ĉ]."""

from dataclasses import dataclass, replace

import numpy as np

from unconfound.matrix.blocks import Array, each, spans, sweep
from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.projection import Regression, project, regress, with_gappy


def refit(evidence: Evidence, adjustment: Adjustment) -> Regression:
    """Make another pass over the matrix. The variance is that of the residuals."""
    if adjustment.k == 0:
        return evidence.projection
    design = adjustment.design.adjusted(adjustment.hidden)
    fit = project(replace(evidence.stratum, design=design), evidence.shard)
    return replace(fit, variance=np.where(evidence.projection.testable, fit.variance, np.nan))


@dataclass(frozen=True)
class Blend:
    """A feature's variance as a weighted mean of its m squared scores, for each family.

    Factors that are removed in full leave the held-out variance. As far as their chance imbalance
    is in doubt, the feature's scores on them count, and the rest is its residual variance.
    """

    held_out: Array  # families: the weight of the held-out variance
    residual: Array  # families: that of each score past the first K
    share: Array  # m x families: the whole weight of each score

    @classmethod
    def of(cls, adjustment: Adjustment) -> "Blend":
        design, k, doubt = adjustment.design, adjustment.k, adjustment.doubt
        families = design.families[: doubt.shape[1]]
        spent = np.array([adjustment.by_factor(h).sum() / len(h.contrast) for h in families])
        own = doubt / np.maximum(design.df + spent, 1.01 * doubt.sum(axis=0))
        rest, kept = 1 - own.sum(axis=0), np.minimum(doubt.sum(axis=0) / max(k, 1), 1)
        held_out, residual = rest * (1 - kept), rest * kept / (design.df - k)
        share = np.vstack([own, np.tile(residual, (design.df - k, 1))])
        return cls(
            held_out, residual, share + np.outer(adjustment.factors.held_out.share, held_out)
        )

    @property
    def df(self) -> Array:
        return 1 / np.square(self.share).sum(axis=0)


def subtract_complete(evidence: Evidence, adjustment: Adjustment, effect: Array) -> Regression:
    """B̂ = Y1 - L̂ Ω̂ and its blended variance, from the scores alone."""
    projection, factors = evidence.projection, evidence.factors.at(adjustment.k)
    blend, k, m = Blend.of(adjustment), adjustment.k, adjustment.design.df
    variance = np.outer(factors.held_out_variance(), blend.held_out)
    variance += np.outer(projection.variance * projection.df, blend.residual)
    if adjustment.doubt.any():
        own = blend.share[:k] - np.outer(factors.held_out.share[:k], blend.held_out)
        weight = m * (own - blend.residual)
        variance += np.concatenate(list(sweep(factors.loadings, lambda _, rows: rows**2 @ weight)))
    effect = effect - adjustment.bias(factors.loadings)
    return replace(
        projection, effect=effect, variance=variance, df=np.minimum(projection.df, m - k)
    )


def subtract(evidence: Evidence, adjustment: Adjustment) -> Regression:
    """Only the features with gaps are read again."""
    rows, projection = evidence.stratum.rows, evidence.projection
    adjusted = subtract_complete(evidence, adjustment, projection.effect)
    if not projection.gappy.any():
        return adjusted
    design = adjustment.design.adjusted(adjustment.hidden)
    start, share = (
        evidence.shard.of(rows.shape[0]).start,
        Blend.of(adjustment).share[: adjustment.k],
    )

    def fit_gappy(span: slice) -> Regression:
        gappy: Array = projection.gappy[span.start - start : span.stop - start]
        return regress(rows[span][gappy], design, share)

    return with_gappy(adjusted, Regression.join(each(fit_gappy, spans(rows, evidence.shard))))
