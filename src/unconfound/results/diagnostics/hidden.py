"""Each stratum's factors: why this many, how strong, how confounded, and made of what."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unconfound.matrix.blocks import Array, sweep
from unconfound.results.conclusion import StudyResult
from unconfound.results.diagnostics import identity
from unconfound.results.diagnostics.overview import labels
from unconfound.results.features import pick
from unconfound.stats.choose_k import most_by_auto
from unconfound.stats.confounding import Adjustment
from unconfound.stats.decomposition import Spectrum
from unconfound.study.design import Hypothesis

TOP_LOADINGS = 8


@dataclass(frozen=True)
class Correlations:
    """Each factor's Ω as a partial correlation with a term, without and with the correction."""

    naive: Array
    corrected: Array
    confounded: list[int]


@dataclass(frozen=True)
class FactorFindings:
    name: str  # of the stratum
    k: int
    units: int
    weighted: bool  # whether the samples have weights of their own
    most_by_rule: int
    spectrum: Array
    edge: Array
    strength: Array
    terms: dict[str, Correlations]
    top_loadings: dict[int, list[tuple[str, float]]]  # of the confounded factors
    sheet: identity.AgainstSheet
    samples: identity.Scatter


def describe_factors(
    result: StudyResult, number: int, spectrum: Spectrum, features: pl.LazyFrame
) -> FactorFindings:
    """Describe one stratum. `spectrum` is the weighted one, from which K was chosen."""
    study, adjustment = result.study, result.hidden[number].adjustment
    stratum, design, k = result.hidden[number].stratum, adjustment.design, adjustment.k
    signs, shown = (
        result.hidden[number].signs,
        min(max(2 * k, k + 20), design.df - 1, spectrum.features),
    )
    hidden = result.hidden[number].factors
    naive = replace(adjustment, omega=adjustment.moments.omega(corrected=False))
    terms = {
        h.name: Correlations(
            signs * _correlation(naive, h),
            signs * _correlation(adjustment, h),
            result.hidden[number].confounding[h.name].factors,
        )
        for h in design.hypotheses
        if not result.summary["terms"][h.name]["joint"]
    }
    confounded = sorted({factor for term in terms.values() for factor in term.confounded})
    given = study.strata[number]
    tested = given.per_sample(given.design.matrix[:, design.tested[0]])
    return FactorFindings(
        stratum.name,
        k,
        len(design.matrix),
        bool(np.ptp(result.removed[number].weights)),
        most_by_auto(spectrum),
        spectrum.values[:shown],
        spectrum.edge[:shown],
        adjustment.moments.strength,
        terms,
        _top_loadings(adjustment, confounded, signs, features),
        identity.against_sheet(hidden, study.sheet, np.column_stack([*study.covariates.values()])),
        identity.samples_on_factors(
            hidden, study.samples, tested, [*result.summary["suspect_samples"]]
        ),
    )


def _correlation(adjustment: Adjustment, hypothesis: Hypothesis) -> Array:
    statistic = adjustment.by_factor(hypothesis)
    direction = np.sign(adjustment.omega @ hypothesis.contrast[0])
    return direction * np.sqrt(statistic / (statistic + adjustment.design.df))


def _top_loadings(
    adjustment: Adjustment, factors: list[int], signs: Array, features: pl.LazyFrame
) -> dict[int, list[tuple[str, float]]]:
    def largest(loadings: Array) -> Array:
        count = min(TOP_LOADINGS, loadings.shape[1])
        return np.argpartition(-np.abs(loadings), count - 1, axis=1)[:, :count]

    def candidates(span: slice, block: Array) -> tuple[Array, Array]:
        loadings = (block[:, factors] * signs[factors]).T
        places = largest(loadings)
        return places + span.start, np.take_along_axis(loadings, places, axis=1)

    rows, values = (
        np.hstack(parts) for parts in zip(*sweep(adjustment.factors.loadings, candidates))
    )
    best = np.argsort(-np.abs(values), axis=1)[:, :TOP_LOADINGS]
    rows, values = (np.take_along_axis(found, best, axis=1) for found in (rows, values))
    names = iter(labels(pick(features, rows.ravel())))
    return {f: [(next(names), v) for v in own] for f, own in zip(factors, values)}
