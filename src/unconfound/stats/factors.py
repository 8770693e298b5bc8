"""Factor analysis: the factors' directions, and each feature's loadings on them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from unconfound.matrix.blocks import WHOLE, Array, Rows, Shard, each, spans
from unconfound.matrix.stores import Columns, Selected, Stacked, allocate
from unconfound.stats.decomposition import Residuals, Spectrum, leading_vectors, scores
from unconfound.stats.held_out import HeldOut, held_out
from unconfound.stats.weights import Scaling, Weights
from unconfound.study import Stratum


@dataclass(frozen=True)
class Factors:
    vectors: Array  # Q_X V: n x K, orthonormal
    loadings: Rows  # L̂ = Y2 V / √m: p x K
    held_out: HeldOut | None = None  # these two belong to the weighted decomposition
    variance: Rows | None = None  # p x 1: along the held-out direction

    @classmethod
    def join(cls, parts: Iterable["Factors"]) -> "Factors":
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        variances = [part.variance for part in parts if part.variance is not None]
        loadings = Stacked([part.loadings for part in parts])
        return replace(
            parts[0], loadings=loadings, variance=Stacked(variances) if variances else None
        )

    def subset(self, rows: Array) -> "Factors":
        variance = None if self.variance is None else Selected(self.variance, rows)
        return replace(self, loadings=Selected(self.loadings, rows), variance=variance)

    def held_out_variance(self) -> Array:
        assert self.variance is not None
        return self.variance[0 : self.variance.shape[0]][:, 0]


def factor_analysis(
    stratum: Stratum,
    weights: Weights,
    scaling: Scaling,
    spectrum: Spectrum,
    ks: list[int],
    shard: Shard = WHOLE,
    path: str | None = None,
) -> dict[int, Factors]:
    """Score a shard's features, in one pass for all of `ks`. The results are stored at `path`."""
    residuals, most = Residuals.of(stratum, weights, scaling), max(ks)
    share = shard.of(residuals.shape[0])
    directions = held_out(spectrum.values, ks) if scaling == "weighted" else []
    width = spectrum.vectors.shape[1] if directions else most
    shares = np.column_stack([np.empty((width, 0)), *(d.share[:width] for d in directions)])
    loadings = allocate((share.stop - share.start, most), path)
    variances = allocate((share.stop - share.start, len(directions)), path and f"{path}.variances")

    def score(span: slice) -> None:
        block = scores(residuals, spectrum, span, width)
        place = slice(span.start - share.start, span.stop - share.start)
        loadings[place] = block[:, :most] / np.sqrt(residuals.df)
        variances[place] = np.square(block, out=block) @ shares

    list(each(score, spans(residuals, shard)))
    vectors = leading_vectors(residuals, spectrum, most)
    found = {k: Factors(vectors[:, :k], Columns(loadings, 0, k)) for k in ks}
    for i, (k, direction) in enumerate(zip(ks, directions)):
        found[k] = replace(found[k], held_out=direction, variance=Columns(variances, i, i + 1))
    return found
