"""The direct effect: the bias-corrected Ω̂ from weighted features, with clear hits left out."""

from dataclasses import replace

import numpy as np
import scipy

from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.confounding import Adjustment, Evidence, Moments

CLEAR_Z = 4  # a hit is clear if its p-value is below that of this z score
ROUNDS = 10


def calibrated(evidence: Evidence) -> Adjustment:
    weight = evidence.weights.precision
    everything, usable = evidence.moments(weight), int(np.count_nonzero(weight))
    bounds = _clear_bounds(evidence)
    moments, left_out = everything, np.empty(0, dtype=int)
    for _ in range(ROUNDS):
        adjustment = evidence.adjust(moments.omega(corrected=True), moments)
        hits, sums = _clear_hits(evidence, adjustment, bounds)
        if usable - len(hits) < 2 * evidence.k or np.array_equal(hits, left_out):
            break
        moments, left_out = Moments(everything.sums - sums, evidence.k), hits
    error = adjustment.moments.error(usable - len(left_out), adjustment.design.df)
    return replace(adjustment, error=error)


def _clear_bounds(evidence: Evidence) -> tuple[Array, list[float]]:
    """Each feature's variance, and each family's critical sum of squares in units of it."""
    factors, projection, design = evidence.factors, evidence.projection, evidence.stratum.design
    held_out = np.where(evidence.weights.used, factors.held_out_variance(), np.nan)
    worth = factors.held_out.df / design.df
    variance, prior = projection.moderate(held_out, evidence.stratum.trend, worth)
    sizes, level = [len(h.contrast) for h in design.families], 1 - 2 * scipy.special.ndtr(-CLEAR_Z)
    return variance, [n * scipy.special.fdtri(n, factors.held_out.df + prior, level) for n in sizes]


def _clear_hits(
    evidence: Evidence, adjustment: Adjustment, bounds: tuple[Array, list[float]]
) -> tuple[Array, Array]:
    """Find the clear hits in any family's joint test, and their part of the sums."""
    variance, critical = bounds
    roots = [h.standardising(adjustment.unscaled) for h in adjustment.design.families]

    def search(span: slice, loadings: Array) -> tuple[Array, Array]:
        effect = evidence.effect[span] - loadings @ adjustment.omega
        sizes = [np.square(effect @ root).sum(axis=1) / most for root, most in zip(roots, critical)]
        inside = np.flatnonzero(np.max(sizes, axis=0) >= variance[span])
        hits = inside + span.start
        return hits, evidence.sums(hits, loadings[inside], evidence.weights.precision[hits])

    hits, sums = [], np.array(0.0)
    for block_hits, block_sums in sweep(evidence.factors.loadings, search):
        hits.append(block_hits)
        sums = sums + block_sums
    return np.concatenate(hits), sums
