"""The default: the bias-corrected Ω̂ from weighted features, with clear hits left out."""

import numpy as np
import scipy

from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.confounding import Adjustment, Evidence, Moments
from unconfound.stats.moderation import moderate

CLEAR_Z = 4  # a hit is clear if its p-value is below that of this z score
ROUNDS = 10


def calibrated(evidence: Evidence) -> Adjustment:
    weight = evidence.weights.precision
    everything = evidence.moments(weight)
    bound = _clear_bound(evidence)
    moments, left_out = everything, np.empty(0, dtype=int)
    for _ in range(ROUNDS):
        adjustment = evidence.adjust(moments.omega(corrected=True), moments)
        hits, sums = _clear_hits(evidence, adjustment.omega, bound, adjustment.unscaled)
        too_few_left = np.count_nonzero(weight) - len(hits) < 2 * evidence.k
        if too_few_left or np.array_equal(hits, left_out):
            break
        moments, left_out = Moments(everything.sums - sums, evidence.k), hits
    return adjustment


def _clear_bound(evidence: Evidence) -> Array:
    """For each feature, the critical t times its standard deviation."""
    factors, projection, m = evidence.factors, evidence.projection, evidence.stratum.design.df
    variance, prior = moderate(
        np.where(evidence.weights.used, factors.held_out_variance(), np.nan),
        projection.df,
        factors.held_out.df / m,
        projection.mean if evidence.stratum.trend else None,
    )
    critical = -scipy.special.stdtrit(factors.held_out.df + prior, scipy.special.ndtr(-CLEAR_Z))
    return critical * np.sqrt(variance)


def _clear_hits(
    evidence: Evidence, omega: Array, bound: Array, unscaled: Array
) -> tuple[Array, Array]:
    """Find the clear hits for any tested column, and their part of the sums."""
    spread = np.sqrt(np.diag(unscaled))

    def search(span: slice, loadings: Array) -> tuple[Array, Array]:
        size = np.abs(evidence.effect[span] - loadings @ omega)
        inside = np.flatnonzero((size >= bound[span, None] * spread).any(axis=1))
        hits = inside + span.start
        return hits, evidence.sums(hits, loadings[inside], evidence.weights.precision[hits])

    hits, sums = [], np.array(0.0)
    for block_hits, block_sums in sweep(evidence.factors.loadings, search):
        hits.append(block_hits)
        sums = sums + block_sums
    return np.concatenate(hits), sums
