"""Which features the hidden factors are estimated from, and how much each one counts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from unconfound.errors import InputError
from unconfound.matrix.blocks import Array
from unconfound.stats.gaps import Completed
from unconfound.stats.moderation import moderate
from unconfound.stats.projection import Regression
from unconfound.study import Stratum

Scaling = Literal["weighted", "plain"]

LEAST_COVERAGE = 0.7  # of the residual degrees of freedom, unless most features have less
LEAST_PRECISION = 0.1  # of an effect, against that of a complete feature


@dataclass(frozen=True)
class Weights:
    precision: Array  # p: one over the moderated variance in Y2; zero for an unused feature
    gappy: Array  # p

    @property
    def used(self) -> Array:
        return self.precision > 0

    def of(self, scaling: Scaling) -> Array:
        return self.precision if scaling == "weighted" else self.used

    def completed(self, stratum: Stratum) -> Completed:
        return Completed(stratum.rows, stratum.design, self.used, self.gappy)


def weigh(stratum: Stratum, projection: Regression) -> Weights:
    """Weight by inverse moderated variance, so that noisy features do not become factors."""
    design, used = stratum.design, np.isfinite(projection.variance)
    if not used.any():
        raise InputError(
            "No feature can be tested: each is constant, is explained exactly by the design, or "
            "has too few values. Check the matrix."
        )
    if projection.gappy.any():
        least = min(LEAST_COVERAGE * design.df, np.median(projection.df[used]))
        used &= projection.df >= least
        precision = np.diag(design.unscaled) / np.einsum("gtt->gt", projection.gappy_unscaled)
        used[projection.gappy] &= precision.min(axis=1) > LEAST_PRECISION
    variance, _ = moderate(
        projection.variance, projection.df, mean=projection.mean if stratum.trend else None
    )
    return Weights(np.where(used, 1 / variance, 0), projection.gappy)
