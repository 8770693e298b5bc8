"""Each sample's own noise variance. Without it, a noisier group's dimensions pass for factors."""

from dataclasses import dataclass, field

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.decomposition import Residuals, decompose, gram, leading_vectors
from unconfound.stats.gaps import fill
from unconfound.stats.moderation import moderate
from unconfound.study import Stratum
from unconfound.study.design import Design, Hypothesis, remove

FEWEST_DF = 7  # with fewer there are no factors either, and the tests are limma's
OWN_FROM_DF = 10  # with fewer, samples differ only as the tested terms do
OWN_SHARE = 0.65
ROUNDS = 2
RIDGE = 0.01
BAND, MOST_BANDS = 200, 10  # features of like mean


@dataclass(frozen=True)
class Unevenness:
    """The groups' relative variances that one weight for each sample has not levelled.

    A shallow sample is much noisier in faint features only, and added noise leaves the factors as
    they were. Where groups differ in size, a pooled variance is then too small or too large.
    """

    means: Array = field(default_factory=lambda: np.zeros(1))  # of each band of features
    variances: Array | None = None  # bands x n

    def inflation(self, design: Design, hypothesis: Hypothesis, mean: Array) -> Array | float:
        """The variance of each feature's effect, over what its pooled variance implies."""
        if self.variances is None:
            return 1.0
        pull = np.square(np.linalg.qr(design.estimator @ hypothesis.contrast.T)[0]).mean(axis=1)
        due = (1 - np.vecdot(design.basis, design.basis)) / design.df
        ratios = self.variances @ pull / (self.variances @ due)
        return np.interp(mean, self.means, ratios) if len(ratios) > 1 else float(ratios[0])


@dataclass(frozen=True)
class SampleWeights:
    scale: Array  # n: one over each sample's relative standard deviation
    whole: Unevenness = Unevenness()  # for a test with no factors
    noise: Unevenness = Unevenness()  # for one with factors


def weigh_samples(stratum: Stratum) -> SampleWeights:
    """Estimate the variances from a stratum of few features.

    A sample's noise is what it has left once the leading factors are set aside. That overfits one
    that has a near neighbour, so its log variance departs from its group's by `OWN_SHARE` only.
    """
    design, trend, span = stratum.design, stratum.trend, slice(0, stratum.rows.shape[0])
    block = stratum.rows[span]
    filled, seen = fill(block, design, stratum.cell_weights(span)).values, ~np.isnan(block)
    residuals, most = remove(design.basis, filled), design.df // 4
    groups = np.linalg.qr(
        np.column_stack([np.ones(len(block.T)), design.matrix[:, design.tested]])
    )[0]

    def excess(logs: Array, most: int, bands: list[Array]) -> Array:
        squares, due = _left(residuals, design, np.exp(-logs / 2), most)
        return np.array([_log_ratios(squares[rows], seen[rows], due, logs) for rows in bands])

    everything = [np.arange(len(block))]
    logs = excess(np.zeros(len(groups)), 0, everything)[0]
    for _ in range(ROUNDS):
        logs += excess(logs, most, everything)[0]
    own = remove(groups, logs)
    # Chance alone spreads the log variances of so many features by 2 / features.
    real = max(1 - 2 / len(block) / max(own.var(), 1e-300), 0) * (design.df >= OWN_FROM_DF)
    logs -= (1 - real * OWN_SHARE) * own
    logs -= logs.mean()

    mean = filled @ design.basis @ design.averaging
    bands = np.array_split(
        np.argsort(mean), np.clip(len(block) // BAND, 1, MOST_BANDS if trend else 1)
    )

    def uneven(most: int) -> Unevenness:
        found = excess(logs, most, bands)
        found -= found.mean(axis=1, keepdims=True)
        within = remove(groups, found)
        # A few samples tell their group's variance poorly, so it is shrunk (James & Stein 1961).
        between, size = found - within, groups.shape[1]
        chance = np.vecdot(within, within) * (size - 1) / (len(groups) - size)
        real = np.maximum(1 - chance / np.maximum(np.vecdot(between, between), 1e-300), 0)
        by_group = np.exp(real[:, None] * between)
        return Unevenness(np.array([np.median(mean[rows]) for rows in bands]), by_group)

    return SampleWeights(np.exp(-logs / 2), uneven(0), uneven(most) if trend else Unevenness())


def _left(residuals: Array, design: Design, scale: Array, most: int) -> tuple[Array, Array]:
    """Whiten, and set up to `most` factors aside. Return the squares, and each sample's due."""
    basis = design.scaled(scale).basis
    rows = remove(basis, residuals * scale)
    weight = 1 / moderate(np.vecdot(rows, rows) / design.df, np.full(len(rows), design.df))[0]
    if most:
        whitened = Residuals(rows, basis, weight)
        spectrum = decompose(whitened, gram(whitened))
        k = min(spectrum.clear, most, len(rows) // 10, spectrum.rank // 2)
        vectors = leading_vectors(whitened, spectrum, k)
        # A component that is mostly one sample's is that sample's noise.
        free = 1 - np.vecdot(basis, basis)[:, None]
        vectors = vectors[:, (np.square(vectors) <= free / 2 + 1e-12).all(axis=0)]
        basis, rows = np.hstack([basis, vectors]), remove(vectors, rows)
    return weight[:, None] * np.square(rows), np.maximum(1 - np.vecdot(basis, basis), 1e-12)


def _log_ratios(squares: Array, seen: Array, due: Array, logs: Array) -> Array:
    """How far each sample's log variance lies above its due."""
    left = squares.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    ratio = np.maximum(left / left.sum() / (due / due.sum()), 1e-3)
    # The ridge holds a sample that shows no variance, as when the design fits it exactly.
    ridge, due = RIDGE / due.mean(), due * seen.any(axis=0)
    return (due * np.log(ratio) - ridge * logs) / (due + ridge)
