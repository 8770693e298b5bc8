"""A pandas frame as a table: its index, then its columns."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import polars as pl

from unconfound.ingest.readers import cells
from unconfound.ingest.readers.table import HEAD_ROWS, Chunk, Table
from unconfound.matrix.blocks import Array


class FrameTable(Table):
    def __init__(self, name: str, frame: pd.DataFrame, decimal: str | None = None) -> None:
        self.name, self.frame, self.decimal, self.fewest_rows = name, frame, decimal, len(frame)
        self.header = [cells.as_text(frame.index.name), *_text(frame.columns).to_list()]
        self.indexed = not isinstance(frame.index, pd.RangeIndex) or bool(self.header[0])

    def glimpse(self, column: int) -> list[str]:
        return _text(self._column(column, HEAD_ROWS)).to_list()

    def text_columns(self, places: Iterable[int]) -> list[int]:
        dtypes = [self.frame.index.dtype, *self.frame.dtypes]
        return super().text_columns(i for i in places if dtypes[i].kind not in "iuf")

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        """One chunk. Its values are the frame's own where they can be, and are then read-only."""
        frame = self.frame.iloc[:, as_slice([i - 1 for i in numeric])]
        dtypes = set(frame.dtypes)
        if all(dtype.kind in "iuf" for dtype in dtypes):
            plain = all(isinstance(dtype, np.dtype) for dtype in dtypes)
            values = (frame if plain else frame.astype(float)).to_numpy(dtype=float).view()
            values.flags.writeable = not np.may_share_memory(values, frame.iloc[:, :1])
        else:
            values = parse_numbers(self.name, frame, self.decimal)
        yield Chunk([_text(self._column(i)) for i in text], values)

    def typed(self, column: int) -> pl.Series:
        """Numbers as they are, and the rest as text."""
        found = self._column(column)
        if found.dtype.kind not in "iuf":
            return _text(found).replace("", None)
        numbers = found.to_numpy(float, na_value=np.nan) if found.hasnans else found.to_numpy()
        return pl.Series(numbers, nan_to_null=True)

    def _column(self, place: int, rows: int | None = None) -> "pd.Index | pd.Series":
        return self.frame.iloc[:rows, place - 1] if place else self.frame.index[:rows]


def parse_numbers(name: str, frame: pd.DataFrame, decimal: str | None) -> Array:
    """Text is read as in a file. The decimal mark does not concern the numbers among it."""
    untyped = frame.select_dtypes(exclude="number").to_numpy().flat
    written = (cell.strip() for cell in untyped if isinstance(cell, str))
    mark = decimal or cells.decimal_mark(written, False, name)
    values = np.empty(frame.shape)
    for place, (title, column) in enumerate(frame.items()):
        if column.dtype.kind in "iuf":
            values[:, place] = column.to_numpy(float, na_value=np.nan)
            continue
        text = [c if isinstance(c, str) else str(c).replace(".", mark) for c in column]
        values[:, place], bad = cells.numbers(pl.Series(text), mark)
        if len(bad):
            where = f"{name}: row {frame.index.tolist()[bad[0]]!r}, column {title!r}"
            raise cells.not_a_number(where, text[bad[0]])
    return values


def as_slice(places: list[int]) -> slice | list[int]:
    """Ascending places, as a slice if they are neighbours: that selects without a copy."""
    neighbours = places and places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if neighbours else places


def _text(column: "pd.Index | pd.Series") -> pl.Series:
    if pd.api.types.infer_dtype(given := column.to_numpy(), skipna=False) == "string":
        return pl.Series(given.tolist(), dtype=pl.String).str.strip_chars()
    if given.dtype.kind in "iu":
        return pl.Series(given).cast(pl.String)
    text = ["" if gap else str(cell).strip() for cell, gap in zip(column, pd.isna(given))]
    return pl.Series(text, dtype=pl.String)
