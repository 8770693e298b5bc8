"""Methylation: beta values to M values."""

import numpy as np

from unconfound.ingest.scales.raw import Raw
from unconfound.matrix.blocks import Array

MARGIN = 1e-3


def to_m_values(raw: Raw) -> None:
    """log2(β / (1 - β)). Exactly 0 or 1 is clipped, but never past a feature's other values."""
    clipped = []

    def logit(block: Array) -> Array:
        edge = (block == 0) | (block == 1)
        if edge.any():
            clipped.append(np.count_nonzero(edge))
            inside = np.where(edge, np.nan, block)
            low = np.fmin.reduce(inside, axis=1, initial=MARGIN, keepdims=True)
            high = np.fmax.reduce(inside, axis=1, initial=1 - MARGIN, keepdims=True)
            block = np.clip(block, low, high)
        return np.log2(block / (1 - block))

    raw.rewrite(logit)
    if sum(clipped):
        raw.notes.append(f"{sum(clipped):,} beta values of exactly 0 or 1 were clipped.")
