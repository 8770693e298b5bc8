"""Factor analysis: the factors' directions, and each feature's loadings on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unconfound.blocks import WHOLE, Array, Rows, Shard, each, spans
from unconfound.decomposition import Residuals, Spectrum, leading_vectors, scores
from unconfound.held_out import HeldOut, held_out
from unconfound.stores import Leading, Stacked, allocate
from unconfound.study import Stratum
from unconfound.weights import Scaling, Weights


@dataclass(frozen=True)
class Factors:
    vectors: Array  # Q_X V: n x K, orthonormal
    loadings: Rows  # L̂ = Y2 V / √m: p x K
    held_out: HeldOut | None = None  # these two belong to the weighted decomposition
    variance: Array | None = None  # p: along the held-out direction

    @classmethod
    def join(cls, parts: Sequence["Factors"]) -> "Factors":
        if len(parts) == 1:
            return parts[0]
        variances = [part.variance for part in parts if part.variance is not None]
        return replace(
            parts[0],
            loadings=Stacked([part.loadings for part in parts]),
            variance=np.concatenate(variances) if variances else None,
        )


def factor_analysis(
    stratum: Stratum,
    weights: Weights,
    scaling: Scaling,
    spectrum: Spectrum,
    ks: list[int],
    shard: Shard = WHOLE,
    path: str | None = None,
) -> list[Factors]:
    """Score a shard's features, in one pass for all of `ks`. The loadings go to `path`."""
    residuals, most = Residuals.of(stratum, weights, scaling), max(ks)
    share = shard.of(residuals.shape[0])
    directions = held_out(spectrum.values, ks) if scaling == "weighted" else []
    width = spectrum.vectors.shape[1] if directions else most
    shares = np.array([direction.share[:width] for direction in directions]).reshape(
        len(directions), width
    )
    loadings = allocate((share.stop - share.start, most), path)
    variances = np.empty((len(directions), loadings.shape[0]))

    def score(span: slice) -> None:
        block = scores(residuals, spectrum, span, width)
        place = slice(span.start - share.start, span.stop - share.start)
        loadings[place] = block[:, :most] / np.sqrt(residuals.df)
        variances[:, place] = shares @ np.square(block, out=block).T

    list(each(score, spans(residuals, shard)))
    vectors = leading_vectors(residuals, spectrum, most)
    found = [Factors(vectors[:, :k], Leading(loadings, k)) for k in ks]
    held = [replace(f, held_out=d, variance=v) for f, d, v in zip(found, directions, variances)]
    return held or found
