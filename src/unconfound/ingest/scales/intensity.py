"""Mass spectrometry: log2, with zeros as missing, and each sample's median taken off."""

import numpy as np

from unconfound.errors import InputError, listing
from unconfound.ingest.scales.raw import Raw
from unconfound.matrix.blocks import Array, each, panels, sweep
from unconfound.study import Untested


def to_log(raw: Raw) -> None:
    def log(span: slice, block: Array) -> None:
        block = np.log2(np.where(block > 0, block, np.nan))
        # Centring would make a constant feature vary, so it is marked first.
        same = np.fmin.reduce(block, axis=1) == np.fmax.reduce(block, axis=1)
        repeated = np.count_nonzero(~np.isnan(block), axis=1) > 1
        marks = raw.untested[span]
        marks[(marks == 0) & same & repeated] = Untested.constant
        raw.rows[span] = block

    def median(column: Array) -> float:
        seen = column[(raw.untested == 0) & ~np.isnan(column)]
        return float(np.median(seen)) if len(seen) else np.nan

    list(sweep(raw.rows, log))
    medians = np.array([m for panel in panels(raw.rows) for m in each(median, panel.T)])
    if np.isnan(medians).any():
        raise InputError(
            f"{raw.name}: the samples {listing(np.array(raw.samples)[np.isnan(medians)])} have no "
            "intensity above zero. Remove them from the sample sheet."
        )
    raw.rewrite(lambda block: block - medians)
