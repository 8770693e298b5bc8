"""A bounded set of features in memory, for the checks on samples."""

import numpy as np

from unconfound.matrix.blocks import Array, Rows
from unconfound.matrix.stores import Selected

MOST_FEATURES, MOST_CELLS, LEAST_FEATURES = 1000, 2_000_000, 50


def affordable(samples: int) -> int:
    """How many features to read."""
    return int(np.clip(MOST_CELLS // samples, LEAST_FEATURES, MOST_FEATURES))


def read(rows: Rows, features: Array) -> Array:
    """These rows, in ascending order."""
    return Selected(rows, features)[0 : len(features)].astype(float, copy=False)


def codes(columns: Array) -> Array:
    """Number the rows of a matrix, alike where they are equal."""
    lengths = np.abs(columns).max(axis=0, initial=1e-300)
    return np.unique((columns / lengths).round(9) + 0.0, axis=0, return_inverse=True)[1]


def standardised(block: Array) -> Array:
    """Each row with mean zero and length one, and its gaps at zero."""
    centred = np.nan_to_num(block - np.nanmean(block, axis=1, keepdims=True))
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
