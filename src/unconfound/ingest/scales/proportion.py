"""Bisulfite sequencing: the fraction of a site's reads that are methylated."""

from dataclasses import dataclass, replace

import numpy as np

from unconfound.ingest.scales.raw import Raw, survey
from unconfound.matrix.blocks import Array, Rows, sweep, total
from unconfound.matrix.stores import Store
from unconfound.study import Stratum

LEAST_DISPERSION = 0.05  # the median is lower at low coverage, where most sites show none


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


@dataclass(frozen=True)
class Precision:
    """A fraction of N reads has the variance μ (1 - μ) (1 + φ (N - 1)) / N. These are the inverses.

    They are relative to each sample's `typical` one.
    """

    coverage: Rows
    dispersion: float  # φ
    typical: Array | float = 1.0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.coverage.shape

    def __getitem__(self, span: slice) -> Array:
        reads = self.coverage[span]
        return reads / (1 + self.dispersion * np.maximum(reads - 1, 0)) / self.typical


def weigh_by_coverage(stratum: Stratum, coverage: Rows) -> Stratum:
    """A shallow sample gets a lower weight as a whole, so that its noise makes no factor."""

    def dispersions(span: slice, block: Array) -> Array:
        reads = coverage[span]
        count = np.count_nonzero(reads, axis=1)
        with np.errstate(all="ignore"):
            mean = np.nansum(block, axis=1) / count
            spread = np.nansum(np.square(block - mean[:, None]), axis=1) / (count - 1)
            binomial = np.where(reads > 0, 1 / reads, 0).sum(axis=1) / count
            found = (spread / (mean - mean**2) - binomial) / (1 - binomial)
        return found[np.isfinite(found)]

    def relative(_: slice, weights: Array) -> Array:
        covered = weights > 0
        means = np.maximum(weights.sum(axis=1), 1e-30) / np.maximum(covered.sum(axis=1), 1)
        return np.array([(1 / means) @ weights, covered.sum(axis=0)])

    # The median, since the sites that differ between the groups look overdispersed here.
    found = np.concatenate([[0], *sweep(stratum.rows, dispersions)])
    precision = Precision(coverage, float(np.clip(np.median(found), LEAST_DISPERSION, 1)))
    typical = np.divide(*total(sweep(precision, relative)))
    return replace(stratum.scaled(np.sqrt(typical)), precision=replace(precision, typical=typical))
