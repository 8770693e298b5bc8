"""One value for each group and sample, from the fit: value = member's level + sample's value.

It never sees the design, so it cannot favour any grouping of the samples.
"""

import numpy as np
from scipy.sparse import csr_array

from unconfound.matrix.blocks import Array

ROUNDS, STEPS = 3, 3  # of new weights, and of alternating least squares under each
HUBER = 1.345
PRIOR_VALUES = 10  # what the group's scatter counts for, beside a member's own
SD_PER_DEVIATION = np.sqrt(np.pi / 2)
TINY = 1e-12


def polish(block: Array, groups: csr_array, weights: Array | float | None = None) -> Array:
    """Groups x samples, at the mean level of the members, which `block` holds group by group.

    Without `weights`, the fit is robust: outlying values and erratic members count for less.
    """
    sizes = np.diff(groups.indptr)
    own = np.repeat(np.arange(len(sizes)), sizes)
    seen = ~np.isnan(block)
    # A member's only value is all spent on its level.
    seen &= ((seen.sum(axis=1) > 1) | (sizes[own] == 1))[:, None]
    counts = seen.sum(axis=1)
    block = np.where(seen, block, 0)
    means = block.sum(axis=1) / np.maximum(counts, 1)
    block -= means[:, None]

    cells, levels = seen * (1.0 if weights is None else weights), np.zeros(len(block))
    for round_ in range(ROUNDS + 1):
        weighted, totals = cells * block, np.maximum(groups @ cells, TINY)
        sums, own_sums = groups @ weighted, weighted.sum(axis=1)
        own_totals = np.maximum(cells.sum(axis=1), TINY)
        for _ in range(STEPS):
            values = (sums - csr_array((levels, groups.indices, groups.indptr)) @ cells) / totals
            fitted = values[own]
            levels = (own_sums - np.vecdot(cells, fitted)) / own_totals
        if weights is None and round_ < ROUNDS:
            fitted += levels[:, None]
            cells = _robust_weights(block - fitted, cells / totals[own], seen, groups, own)
    level = groups @ (means + levels) / np.maximum(groups @ (counts > 0), 1)
    return np.where(totals > TINY, values + level[:, None], np.nan)


def _robust_weights(
    residuals: Array, leverage: Array, seen: Array, groups: csr_array, own: Array
) -> Array:
    """Huber's weights, times each member's precision relative to its group's."""
    # A value that is alone in its sample is fitted exactly, and says nothing of the scatter.
    room = np.sqrt(np.maximum(1 - leverage, 1e-6))
    informative = seen & (leverage < 1 - 1e-6)
    deviations = np.abs(residuals) * informative
    sums, counts = deviations.sum(axis=1), np.vecdot(room, informative)
    typical = (groups @ sums / np.maximum(groups @ counts, TINY))[own] + TINY
    scatter = (sums + PRIOR_VALUES * typical) / (counts + PRIOR_VALUES)
    room *= HUBER * SD_PER_DEVIATION * scatter[:, None]
    return room / np.maximum(room, deviations) * seen * np.square(typical / scatter)[:, None]
