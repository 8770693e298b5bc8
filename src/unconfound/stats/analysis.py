"""The steps in a row, in one process. The workflow runs the same ones as jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

from unconfound.stats.choose_k import choose_k
from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.decomposition import Residuals, Spectrum, decompose, gram
from unconfound.stats.effects import estimate_effects
from unconfound.stats.factors import Factors, factor_analysis
from unconfound.stats.inference import Tests, adjusted_tests
from unconfound.stats.methods import METHODS, estimate_confounding
from unconfound.stats.projection import Regression, project
from unconfound.stats.weights import Scaling, Weights, weigh
from unconfound.study import Stratum


@dataclass(frozen=True)
class Outcome:
    """One method's estimates for one stratum."""

    method: str
    stratum: Stratum
    projection: Regression
    adjustment: Adjustment
    effects: Regression

    def tests(self) -> Iterator[Tests]:
        return adjusted_tests(self.method, self.stratum, self.adjustment, self.effects)


def run_method(
    method: str, stratum: Stratum, projection: Regression, weights: Weights, factors: Factors
) -> Outcome:
    adjustment = estimate_confounding(method, Evidence(stratum, projection, weights, factors))
    effects = estimate_effects(method, stratum, adjustment, projection, factors)
    return Outcome(method, stratum, projection, adjustment, effects)


class Analysis:
    """A stratum, and the steps that its methods share, each taken once."""

    def __init__(self, stratum: Stratum) -> None:
        self.stratum = stratum
        self.projection = project(stratum)
        self.weights = weigh(stratum, self.projection)
        self._spectra: dict[Scaling, Spectrum] = {}
        self._factors: dict[tuple[Scaling, int], Factors] = {}

    def spectrum(self, scaling: Scaling) -> Spectrum:
        if scaling not in self._spectra:
            residuals = Residuals.of(self.stratum, self.weights, scaling)
            self._spectra[scaling] = decompose(residuals, gram(residuals))
        return self._spectra[scaling]

    def choose_k(self, rule: str | int, seed: int = 0) -> int:
        return choose_k(self.stratum, self.weights, self.spectrum("weighted"), rule, seed)

    def run(self, method: str, k: int) -> Outcome:
        scaling = METHODS[method].scaling
        if (scaling, k) not in self._factors:
            found = factor_analysis(
                self.stratum, self.weights, scaling, self.spectrum(scaling), [k]
            )
            self._factors[scaling, k] = found[k]
        factors = self._factors[scaling, k]
        return run_method(method, self.stratum, self.projection, self.weights, factors)
