"""What is left of an estimate once its features are tested: enough to adjust any other row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.analysis import Confounding, Outcome
from unconfound.stats.confounding import Adjustment
from unconfound.stats.gaps import fill
from unconfound.stats.noise import SampleWeights
from unconfound.study import Stratum


@dataclass(frozen=True)
class Fitted:
    """One estimate's factors in one stratum."""

    stratum: Stratum  # with the samples weighted as the estimate weighs them
    adjustment: Adjustment
    samples: SampleWeights
    confounding: dict[str, Confounding]  # by term

    @classmethod
    def of(cls, outcome: Outcome) -> "Fitted":
        links = {h.name: outcome.confounding(h) for h in outcome.adjustment.design.hypotheses}
        return cls(outcome.stratum, outcome.adjustment, outcome.evidence.weights.samples, links)

    @cached_property
    def signs(self) -> Array:
        return self.adjustment.signs()

    @property
    def factors(self) -> Array:
        """Ĉ, with a row for each sample."""
        return self.stratum.per_sample(self.adjustment.hidden * self.signs)

    @property
    def weights(self) -> Array:
        """Zero for a sample that the stratum does not use."""
        return self.stratum.per_sample(
            np.broadcast_to(self.stratum.scale, len(self.stratum.design.matrix)) ** 3
        )

    def explained(self, block: Array) -> Array:
        """L̂ Ĉᵀ for rows of the study's matrix, with Ĉ centred."""
        design, hidden = self.stratum.design, self.adjustment.hidden
        filled = fill(self.stratum.view(block), design.adjusted(hidden)).values
        hidden = self.stratum.per_sample(hidden)
        loadings = filled @ self.adjustment.factors.vectors / np.sqrt(design.df)
        return loadings @ (hidden - hidden.mean(axis=0)).T
