"""Read a sheet's columns as numbers or as levels."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing
from unconfound.ingest.formula.levels import check_spelling, find_level
from unconfound.ingest.readers import cells
from unconfound.ingest.readers.sheet import Sheet
from unconfound.matrix.blocks import Array

WITH_UNIT = re.compile(r"[<>~$€£]?\s*[-+]?[\d.,]+\s*[^\W\d]*[%+]?")
MOST_LEVELS_WITH_UNIT = 8


@dataclass(frozen=True)
class Covariates:
    sheet: Sheet
    options: Options
    id_column: str
    rows: list[int]  # the sheet's rows that the matrix has
    categorical: set[str]  # the columns that the formula declares so

    def declared(self, name: str) -> bool:
        named = (*self.categorical, *self.options.levels, *self.sheet.categories)
        return name in named or name == self.options.subject

    def is_numeric(self, name: str, rows: list[int]) -> bool:
        return not self.declared(name) and cells.is_numeric(self._cells(name, rows))

    def missing(self, name: str, rows: list[int]) -> list[int]:
        if name in self.options.levels:
            return []
        numeric, column = self.is_numeric(name, rows), self.sheet.columns[name]
        for row in rows:
            if numeric and column[row].casefold() in cells.MAYBE_ZERO:
                raise InputError(
                    f"{self.sheet.name}: column {name!r}, row {self.sheet.lines[row]}: among "
                    f"numbers, {column[row]!r} could mean zero or missing. Write 0 or NA; or, if "
                    f"the column is categorical, write C({name}) or give its `levels`."
                )
        spellings = cells.MISSING_NUMBER if numeric else cells.MISSING_TEXT
        return [row for row in rows if column[row].casefold() in spellings]

    def numbers(self, name: str, rows: list[int]) -> Array:
        sheet, text = self.sheet, self._cells(name, rows)
        place = f"{sheet.name}: column {name!r}"
        pointed = name in sheet.typed and not any("," in cell for cell in text)
        given = "." if pointed else self.options.decimal
        mark = given or cells.decimal_mark(text, sheet.semicolons, place)
        values, bad = cells.numbers(pl.Series(text, dtype=pl.String), mark)
        for i in [*bad, *np.flatnonzero(np.isinf(values))]:
            sample = sheet.columns[self.id_column][rows[i]]
            raise InputError(
                f"{place}, row {sheet.lines[rows[i]]} (sample {sample!r}): {text[i]!r} is not a "
                f"number. Correct it; or, if the column is categorical, write C({name})."
            )
        return values

    def typed(self, name: str, rows: list[int]) -> "Array | pd.Categorical[str]":
        """A covariate of the design, for rows that have it."""
        if self.is_numeric(name, rows):
            return self.numbers(name, rows)
        text = self._cells(name, rows)
        found, place = set(text), f"levels: {name}"
        listed = [
            find_level(v, self.sheet.columns[name], place)
            for v in self.options.levels.get(name, [])
        ]
        if absent := [level for level in listed if level not in found]:
            raise InputError(
                f"{place}: no usable sample is at {listing(absent)}. Remove that level."
            )
        check_spelling(self.sheet.name, name, found, listed)
        measured = sum(bool(WITH_UNIT.fullmatch(level)) for level in found)
        if not self.declared(name) and measured > max(MOST_LEVELS_WITH_UNIT, len(found) / 2):
            row = next(r for r, cell in zip(rows, text) if not cells.NUMBER.fullmatch(cell))
            raise InputError(
                f"{self.sheet.name}: column {name!r}, row {self.sheet.lines[row]}: "
                f"{self.sheet.columns[name][row]!r} is not a number, and as text the column would "
                f"have {len(found)} levels. Remove the units; or, if they are levels, write "
                f"C({name})."
            )
        order = listed or self.sheet.categories.get(name) or sorted(found, key=_naturally)
        return pd.Categorical(text, [level for level in dict.fromkeys(order) if level in found])

    def for_report(self, rows: list[int]) -> dict[str, Array]:
        """Every column, read leniently: numbers with NaN, or text with None."""
        columns = {}
        for name in self.sheet.columns.keys() - {self.id_column}:
            text = self._cells(name, rows)
            if self.is_numeric(name, rows[:1000]):
                mark = "," if any("," in cell for cell in text) else "."
                columns[name] = cells.numbers(pl.Series(text, dtype=pl.String), mark)[0]
            else:
                known = [None if cell.casefold() in cells.MISSING_TEXT else cell for cell in text]
                columns[name] = np.array(known, dtype=object)
        return {name: columns[name] for name in self.sheet.columns if name in columns}

    def _cells(self, name: str, rows: list[int]) -> list[str]:
        column = self.sheet.columns[name]
        return [column[row] for row in rows]


def describe(column: pd.Series) -> str:
    """Say how a covariate was read."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = [f"{level} ({count})" for level, count in column.value_counts(sort=False).items()]
        more = f" and {len(counts) - 12} more" if len(counts) > 12 else ""
        return f"categorical: {', '.join(counts[:12])}{more}; the first is the reference"
    text = f"numeric, from {column.min():g} to {column.max():g}"
    if 2 < column.nunique() <= 12 and (column % 1 == 0).all():
        return f"{text}; if these are labels, such as batches, write C({column.name})"
    return text


def _naturally(level: str) -> tuple[list[tuple[int, str]], str]:
    """Sort b2 before b10, and capitals with their letters."""
    pieces = re.split(r"([0-9]+)", level.casefold())
    return [(int(piece), "") if i % 2 else (0, piece) for i, piece in enumerate(pieces)], level
