"""An Excel or OpenDocument workbook, and which of its worksheets to read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

import pandas as pd
import polars as pl

from unconfound.errors import InputError, listing, suggestion
from unconfound.ingest.readers.binary import library
from unconfound.ingest.readers.cells import as_text
from unconfound.ingest.readers.frame import parse_numbers
from unconfound.ingest.readers.table import HEAD_ROWS, Chunk, Table, find_body

Score = Callable[[Table], int]  # how well a table suits its purpose; 0 if it does not


class Worksheet(Table):
    """Cells keep their types, as the decimal mark concerns only those that hold text."""

    def __init__(self, name: str, grid: list[list[Any]], decimal: str | None) -> None:
        self.name, self.decimal = name, decimal
        body = find_body(name, [[as_text(cell) for cell in row] for row in grid[:HEAD_ROWS]])
        below = enumerate(grid[body.start :], body.start + 1)
        rows = takewhile(lambda pair: not (body.end and body.end.match(str(pair[1][0]))), below)
        self.header, self.rows = body.header, {i: row for i, row in rows if any(map(as_text, row))}
        if not self.rows:
            raise InputError(f"{name}: the table has no rows.")
        self.columns, self.fewest_rows = list(zip(*self.rows.values())), len(self.rows)

    def glimpse(self, column: int) -> list[str]:
        return [as_text(cell) for cell in self.columns[column][:HEAD_ROWS]]

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        frame = pd.DataFrame({i: self.columns[i] for i in numeric}, list(self.rows))
        frame.columns = pd.Index([self.header[i] for i in numeric])
        labels = [pl.Series(map(as_text, self.columns[i]), dtype=pl.String) for i in text]
        yield Chunk(labels, parse_numbers(self.name, frame, self.decimal))


def open_worksheet(
    path: str, key: str, named: str | None, decimal: str | None, score: Score
) -> Worksheet:
    """The worksheet that is named, or else the one that suits the study's `key` best."""
    with library(path, "python_calamine", "Excel") as calamine:
        book = calamine.CalamineWorkbook.from_path(path)
        titles, visible = book.sheet_names, calamine.SheetVisibleEnum.Visible
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        wanted = [title for title in titles if title == named] if named else shown
        grids = {title: book.get_sheet_by_name(title).to_python(False) for title in wanted}
    if named and not grids:
        raise InputError(f"{path}: there is no worksheet {named!r}. {suggestion(named, titles)}")

    def opened(title: str) -> Worksheet:
        if sum(map(bool, grids.values())) < 2:
            return Worksheet(path, grids[title], decimal)
        table = Worksheet(f"{path} [{title}]", grids[title], decimal)
        table.notes = [f"`{key}` was read from the worksheet {title!r}."]
        return table

    scores = {}
    for title in grids if len(grids) > 1 else []:
        with suppress(InputError):
            scores[title] = score(opened(title))
    best = [title for title, points in scores.items() if points == max(1, *scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: the worksheets {listing(best)} could each be `{key}`. Name the right one: "
            f"`worksheet: {{{key}: {best[0]!r}}}`."
        )
    # If none suits, the faults of the largest are those worth reporting.
    return opened(max(best or grids, key=lambda title: sum(map(len, grids[title]))))
