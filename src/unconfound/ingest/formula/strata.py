"""Build a study's designs: one, or with `subject` one within subjects and one between them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing
from unconfound.ingest.formula import rank
from unconfound.ingest.formula.hypotheses import hypotheses, tested_terms
from unconfound.ingest.formula.leverage import check_leverage
from unconfound.ingest.formula.terms import Formula, Term
from unconfound.ingest.limits import check_design_size
from unconfound.matrix.blocks import Array
from unconfound.matrix.stores import GroupMeans
from unconfound.study import Stratum
from unconfound.study.design import Design


def build_terms(source: str, formula: Formula, covariates: pd.DataFrame) -> list[Term]:
    """Evaluate the formula on covariates that are indexed by sample id."""
    if not formula.terms:
        raise InputError(f"design {formula.text!r}: it has no terms. Add the one to test.")
    levels = 0
    for name, column in covariates.items():
        if name in formula.sources and column.nunique() < 2:
            raise InputError(
                f"{source}: {name!r} is {listing(column.unique())} for every sample used, so it "
                "cannot be fitted. Remove it from the design."
            )
        levels += column.nunique() if isinstance(column.dtype, pd.CategoricalDtype) else 1
    check_design_size(source, len(covariates), levels)
    terms = formula.evaluate(covariates)
    for term in terms:
        if (bad := ~np.isfinite(term.values).all(axis=1)).any():
            raise InputError(
                f"{source}: {term.name!r} is not a finite number for the samples "
                f"{listing(covariates.index.to_numpy()[bad])}. Change it, or `filter` them out."
            )
    return terms


def plan_strata(
    source: str, terms: list[Term], covariates: pd.DataFrame, options: Options, columns: list[str]
) -> list[Stratum]:
    """The strata, as yet with no features."""
    tested = tested_terms(options, terms, columns)
    others = [term for term in terms if term.name not in {t.name for t in tested}]

    def stratum(
        name: str, tested: list[Term], others: list[Term], units: Array | None = None
    ) -> Stratum:
        kind = "subjects" if name == "between" else "samples"
        rank.check_df(source, len(tested[0].values), kind, tested + others)
        rank.check_rank(source, tested + others, covariates)
        values = [term.values for term in others + tested]
        matrix = np.hstack([np.ones((len(values[0]), 1)), *values])
        count = sum(len(term.coefficients) for term in tested)
        places = np.arange(matrix.shape[1] - count, matrix.shape[1])
        design = Design(matrix, places, hypotheses(tested, options, covariates))
        trend = options.values in ("counts", "proportion")
        plan = Stratum(np.empty((0, len(matrix))), design, name, units, trend=trend)
        check_leverage(source, plan, tested, covariates)
        return plan

    if options.subject is None:
        return [stratum("samples", tested, others)]

    units = covariates[options.subject].cat.codes.to_numpy().astype(int)
    others = [term for term in others if term.name != options.subject]
    within = [term for term in tested if _varying(term, units).any()]
    between = [term for term in tested if not _varying(term, units).any()]
    plans = []
    if within:
        indicators = np.eye(units.max() + 1)[units, 1:]
        names = tuple(map(str, range(indicators.shape[1])))
        subjects = Term(options.subject, (options.subject,), frozenset(), names, indicators)
        kept = [_only(term, _varying(term, units)) for term in others]
        plans.append(stratum("within", within, [subjects, *(t for t in kept if t.coefficients)]))
    if between:
        plans.append(stratum("between", *_means(between, others + within, units), units))
    return plans


def _subject_means(term: Term, units: Array) -> Array:
    return GroupMeans(term.values.T, units)[0 : len(term.coefficients)].T


def _varying(term: Term, units: Array) -> Array:
    """Which of a term's columns vary within some subject."""
    deviations = np.abs(term.values - _subject_means(term, units)[units]).max(axis=0)
    return deviations > rank.TOLERANCE * np.ptp(term.values, axis=0)


def _only(term: Term, kept: Array) -> Term:
    names = tuple(name for name, keep in zip(term.coefficients, kept) if keep)
    return replace(term, coefficients=names, values=term.values[:, kept])


def _means(tested: list[Term], others: list[Term], units: Array) -> tuple[list[Term], list[Term]]:
    """The terms on subject means.

    A term that varies within subjects stays only as far as its means differ between them. Its
    interaction with a tested term goes, which makes the tested effect an average over it.
    """
    fixed = [term for term in others if not _varying(term, units).any()]
    varying = [
        term
        for term in others
        if _varying(term, units).any() and not any(t.factors < term.factors for t in tested)
    ]
    means = [replace(term, values=_subject_means(term, units)) for term in tested + fixed + varying]
    dependent = rank.dependent_columns(np.hstack([term.values for term in means]))
    kept, start = [], 0
    for i, term in enumerate(means):
        places = start + np.arange(len(term.coefficients))
        optional = i >= len(tested) + len(fixed)
        kept.append(_only(term, ~np.isin(places, dependent)) if optional else term)
        start += len(places)
    return kept[: len(tested)], [term for term in kept[len(tested) :] if term.coefficients]
