"""Bisulfite sequencing: the fraction of a site's reads that are methylated."""

from dataclasses import replace

import numpy as np

from unconfound.ingest.scales.raw import Raw, survey
from unconfound.matrix.blocks import Array, sweep
from unconfound.matrix.stores import Store


def to_fractions(raw: Raw, coverage: Store, name: str) -> None:
    """Divide counts by their coverage. A cell is then missing exactly where its coverage is 0."""
    counted = survey(raw).high > 1
    replace(raw, name=name, rows=coverage).forbid(
        lambda _, reads: (reads < 0) | np.isinf(reads) | (reads % 1 > 0),
        "Coverage is a whole number of reads. Fractions belong in `matrix`.",
    )
    if counted:
        raw.forbid(
            lambda span, block: (block > coverage[span]) | (block % 1 > 0),
            f"That is no count of methylated reads, out of those in {name}. If the values are "
            "percentages, divide them by 100.",
        )

    def divide(span: slice, block: Array) -> int:
        reads = coverage[span]
        covered = (reads > 0) & ~np.isnan(block)
        raw.rows[span] = block / np.where(covered, reads if counted else 1, np.nan)
        coverage[span] = np.where(covered, reads, 0)
        return covered.size - int(np.count_nonzero(covered))

    raw.own()
    uncovered = sum(sweep(raw.rows, divide))
    if counted:
        raw.notes.append("Methylated reads were divided by their coverage.")
    if uncovered:
        raw.notes.append(f"{uncovered:,} values have no coverage, and are missing.")
