"""Each stratum's factors: why this many, how strong, how confounded, and made of what."""

from typing import Any

import numpy as np
import polars as pl
import scipy

from unconfound.stats.analysis import Outcome
from unconfound.matrix.blocks import Array, sweep
from unconfound.stats.choose_k import most_by_auto, noise_edge
from unconfound.stats.confounding import Adjustment, confounding_by_factor, confounding_test
from unconfound.stats.decomposition import Spectrum
from unconfound.study.design import Design, Hypothesis
from unconfound.results.diagnostics import compact
from unconfound.results.diagnostics.identity import against_sheet, samples_on_factors
from unconfound.results.diagnostics.overview import labels
from unconfound.study import Study
from unconfound.results.tsv import pick

TOP_LOADINGS = 8
LEVEL = 0.01


def describe_factors(
    study: Study, outcome: Outcome, spectrum: Spectrum, features: pl.LazyFrame
) -> dict[str, Any]:
    """`spectrum` is the weighted one, from which K was chosen."""
    adjustment, stratum, k = outcome.adjustment, outcome.stratum, outcome.adjustment.k
    design, signs = stratum.design, adjustment.signs()
    shown = min(max(2 * k, k + 20), design.df - 1, spectrum.features)
    hidden = stratum.per_sample(adjustment.hidden(design) * signs)
    terms = {
        h.name: _confounding(adjustment, design, h, signs) for h in design.hypotheses if not h.joint
    }
    confounded = sorted({factor for term in terms.values() for factor in term["confounded"]})
    tested = design.matrix[:, design.tested[0]]
    return {
        "name": stratum.name,
        "k": k,
        "units": len(design.matrix),
        "most_by_rule": most_by_auto(spectrum),
        "spectrum": compact(spectrum.values[:shown]),
        "edge": compact(noise_edge(spectrum)[:shown]),
        "strength": compact(adjustment.moments.strength),
        "terms": terms,
        "top_loadings": _top_loadings(adjustment, confounded, signs, features),
        "sheet": against_sheet(hidden, study.sheet, np.column_stack([*study.covariates.values()])),
        "samples": samples_on_factors(hidden, study.samples, stratum.per_sample(tested)),
    }


def _confounding(
    adjustment: Adjustment, design: Design, hypothesis: Hypothesis, signs: Array
) -> dict[str, Any]:
    """Each factor's Ω as a partial correlation with the term, without and with the correction."""

    def correlation(omega: Array) -> list[float]:
        statistic = confounding_by_factor(omega, design, hypothesis)
        direction = signs * np.sign(omega @ hypothesis.contrast[0])
        return compact(direction * np.sqrt(statistic / (statistic + design.df)))

    statistic = confounding_by_factor(adjustment.omega, design, hypothesis)
    if adjustment.held_out is not None and adjustment.k:
        statistic = statistic / (adjustment.held_out.excess * design.df / adjustment.k)
    confounded = scipy.special.chdtrc(1, statistic) < LEVEL
    if confounding_test(adjustment, design, hypothesis)[0] < 0.05:
        confounded[statistic.argmax()] = True
    return {
        "naive": correlation(adjustment.moments.omega(corrected=False)),
        "corrected": correlation(adjustment.omega),
        "confounded": np.flatnonzero(confounded).tolist(),
    }


def _top_loadings(
    adjustment: Adjustment, factors: list[int], signs: Array, features: pl.LazyFrame
) -> dict[str, Any]:
    def largest(loadings: Array) -> Array:
        count = min(TOP_LOADINGS, loadings.shape[1])
        return np.argpartition(-np.abs(loadings), count - 1, axis=1)[:, :count]

    def candidates(span: slice, block: Array) -> tuple[Array, Array]:
        loadings = (block[:, factors] * signs[factors]).T
        places = largest(loadings)
        return places + span.start, np.take_along_axis(loadings, places, axis=1)

    rows, values = (np.hstack(parts) for parts in zip(*sweep(adjustment.loadings, candidates)))
    best = np.argsort(-np.abs(values), axis=1)[:, :TOP_LOADINGS]
    rows, values = (np.take_along_axis(found, best, axis=1) for found in (rows, values))
    names = iter(labels(pick(features, rows.ravel())))
    return {str(f): [(next(names), v) for v in compact(own)] for f, own in zip(factors, values)}
