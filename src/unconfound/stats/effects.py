"""The adjusted effects: least squares of every feature on [X, Ĉ]."""

from dataclasses import replace

import numpy as np

from unconfound.matrix.blocks import Array, Shard, each, spans
from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.projection import Regression, project, regress, with_gappy


def refit(evidence: Evidence, adjustment: Adjustment, shard: Shard) -> Regression:
    """Make another pass over the matrix. The variance is that of the residuals."""
    design = adjustment.design.adjusted(adjustment.hidden)
    fit = project(replace(evidence.stratum, design=design), shard)
    testable = np.isfinite(evidence.projection.variance)
    return replace(fit, variance=np.where(testable, fit.variance, np.nan))


def subtract(evidence: Evidence, adjustment: Adjustment, shard: Shard) -> Regression:
    """B̂ = Y1 - L̂ Ω̂, with the held-out variance. Only features with gaps are read again."""
    rows, projection, factors = evidence.stratum.rows, evidence.projection, evidence.factors
    design = adjustment.design.adjusted(adjustment.hidden)
    adjusted = replace(
        projection,
        effect=projection.effect - adjustment.bias(factors.loadings),
        variance=np.where(np.isfinite(projection.variance), factors.held_out_variance(), np.nan),
        df=np.minimum(projection.df, design.df),
    )
    if not projection.gappy.any():
        return adjusted
    start, share = shard.of(rows.shape[0]).start, factors.held_out.share[: adjustment.k]

    def fit_gappy(span: slice) -> Regression:
        gappy: Array = projection.gappy[span.start - start : span.stop - start]
        return regress(rows[span][gappy], design, share)

    return with_gappy(adjusted, Regression.join(each(fit_gappy, spans(rows, shard))))
