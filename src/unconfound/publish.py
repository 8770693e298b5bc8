"""Write a method's results to files."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from unconfound.analysis import Outcome
from unconfound.diagnostics.overview import overview
from unconfound.results import factor_columns, term_results
from unconfound.study import Study
from unconfound.tables import association_rows, write_table

MOST_PLOTTED = 6


def write_associations(
    path: str, study: Study, outcomes: list[Outcome], features: pl.LazyFrame, level: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return each term's summary, and its overview for the report, taken while it is in memory."""
    terms: dict[str, Any] = {}
    overviews: dict[str, Any] = {}

    def rows() -> Iterator[pl.DataFrame]:
        for result in term_results(study, outcomes):
            terms[result.name] = result.summary(level)
            overviews[result.name] = overview(result, features, level, len(terms) <= MOST_PLOTTED)
            yield from association_rows(features, result.name, result.columns)

    write_table(path, rows())
    return terms, overviews


def write_factors(path: str, study: Study, outcomes: list[Outcome]) -> None:
    write_table(path, pl.DataFrame({"sample": study.samples, **factor_columns(outcomes)}))
