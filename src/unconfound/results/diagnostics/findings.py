"""All that a study's report shows."""

from dataclasses import dataclass

import polars as pl

from unconfound.results.comparison import Comparison, compare
from unconfound.results.conclusion import StudyResult
from unconfound.results.diagnostics.groups import GroupFindings
from unconfound.results.diagnostics.hidden import FactorFindings, describe_factors
from unconfound.results.diagnostics.overview import Overview, overviews
from unconfound.results.diagnostics.sensitivity import Sensitivity, sensitivity
from unconfound.results.summary import Summary
from unconfound.stats.confounding import Evidence
from unconfound.stats.decomposition import Spectrum


@dataclass(frozen=True)
class Findings:
    name: str
    summary: Summary
    overviews: dict[str, Overview]  # by term
    strata: list[FactorFindings]
    across_k: dict[str, Sensitivity]  # by term
    comparison: list[Comparison]
    gene_sets: GroupFindings | None = None
    regions: GroupFindings | None = None

    @property
    def plotted(self) -> list[str]:
        return [term for term, overview in self.overviews.items() if overview.p_values]


def diagnose(
    name: str,
    results: list[StudyResult],
    evidence: list[Evidence],
    spectra: list[Spectrum],
    features: pl.LazyFrame,
) -> Findings:
    """`results` has the main method's first. The others are by stratum."""
    result, summary = results[0], results[0].summary
    terms = overviews(result, features)
    strata = [describe_factors(result, i, spectrum, features) for i, spectrum in enumerate(spectra)]
    top = {term: overview.rows for term, overview in terms.items()}
    across_k = sensitivity(result.study, result.method, evidence, top, summary["settings"]["fdr"])
    return Findings(name, summary, terms, strata, across_k, list(compare(results)))
