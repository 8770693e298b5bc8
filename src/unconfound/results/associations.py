"""Write a method's results to files."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from unconfound.stats.analysis import Outcome
from unconfound.results.diagnostics.overview import overview
from unconfound.results.summary import TermResult, factor_columns
from unconfound.study import Study
from unconfound.results.tsv import association_rows, write_table

MOST_PLOTTED = 6


def write_associations(path: str, results: Iterable[TermResult], features: pl.LazyFrame) -> None:
    write_table(
        path, (part for r in results for part in association_rows(features, r.name, r.columns))
    )


def write_and_describe(
    path: str, results: Iterable[TermResult], features: pl.LazyFrame, level: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Also return each term's summary and its overview, taken while it is in memory."""
    terms: dict[str, Any] = {}
    overviews: dict[str, Any] = {}

    def describe(result: TermResult) -> TermResult:
        terms[result.name] = result.summary(level)
        overviews[result.name] = overview(result, features, level, len(terms) <= MOST_PLOTTED)
        return result

    write_associations(path, map(describe, results), features)
    return terms, overviews


def write_factors(path: str, study: Study, outcomes: list[Outcome]) -> None:
    write_table(path, pl.DataFrame({"sample": study.samples, **factor_columns(outcomes)}))
