"""The adjusted effects: least squares of every feature on [X, Ĉ]."""

from dataclasses import replace

import numpy as np

from unconfound.matrix.blocks import WHOLE, Array, Shard, each, spans, sweep
from unconfound.stats.confounding import Adjustment
from unconfound.stats.factors import Factors
from unconfound.stats.methods import METHODS
from unconfound.stats.projection import Regression, project, regress, with_gappy
from unconfound.study import Stratum


def estimate_effects(
    method: str,
    stratum: Stratum,
    adjustment: Adjustment,
    projection: Regression,
    factors: Factors,
    shard: Shard = WHOLE,
) -> Regression:
    """Adjust a shard's features. `projection` and `factors` are that shard's."""
    if adjustment.k == 0:
        return projection
    design = stratum.design.adjusted(adjustment.hidden(stratum.design))
    testable = np.isfinite(projection.variance)
    if adjustment.held_out is None:
        refitted = project(replace(stratum, design=design), shard)
        return replace(refitted, variance=np.where(testable, refitted.variance, np.nan))

    # With the variance already taken, B̂ = Y1 - L̂ Ω̂ spares complete features another pass.
    omega, t = adjustment.omega, len(design.tested)
    if METHODS[method].adaptive:
        omega = np.hstack([omega, adjustment.weak_omega])
    bias = np.concatenate(list(sweep(factors.loadings, lambda _, loadings: loadings @ omega)))
    adjusted = replace(
        projection,
        effect=projection.effect - bias[:, :t],
        variance=np.where(testable, factors.held_out_variance(), np.nan),
        df=np.minimum(projection.df, design.df),
        weak=bias[:, t:],
    )
    if not projection.gappy.any():
        return adjusted
    start, share = shard.of(stratum.rows.shape[0]).start, adjustment.held_out.share[: adjustment.k]

    def refit(span: slice) -> Regression:
        gappy: Array = projection.gappy[span.start - start : span.stop - start]
        return regress(stratum.rows[span][gappy], design, share)

    return with_gappy(adjusted, Regression.join(each(refit, spans(stratum.rows, shard))))
