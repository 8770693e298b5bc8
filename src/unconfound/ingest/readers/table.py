"""What every format looks like to the rest: a header, a glimpse of the rows, and a stream."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high

import polars as pl

from unconfound.errors import InputError
from unconfound.ingest.readers.cells import is_numeric
from unconfound.matrix.blocks import Array

HEAD_ROWS = 200
CHUNK_CELLS = 2**19


@dataclass(frozen=True)
class Chunk:
    text: list[pl.Series]  # the columns that were asked for as text
    values: Array  # rows x the columns that were asked for as numbers


class Table:
    name: str
    header: list[str]
    fewest_rows = 0  # a lower bound, known without reading the rows
    indexed = False  # whether the first column is known to hold the rows' ids

    def glimpse(self, column: int) -> list[str]:
        """A column's first cells."""
        raise NotImplementedError

    def text_columns(self, places: Iterable[int]) -> list[int]:
        return [i for i in places if not is_numeric(self.glimpse(i)[:40])]

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        raise NotImplementedError

    def read_text(self, columns: Sequence[int]) -> list[pl.Series]:
        chunks = [chunk.text for chunk in self.read(columns, [])]
        return [pl.concat(pieces, rechunk=True) for pieces in zip(*chunks)]


def find_header(name: str, rows: list[list[str]]) -> int:
    """The first row that is about as wide and as full as the table's body."""
    if "[Data]" in (firsts := [row[0] if row else "" for row in rows]):  # an Illumina sheet
        start = firsts.index("[Data]") + 1
        return start + find_header(name, rows[start:])
    filled = [[i for i, cell in enumerate(row) if cell] for row in rows]
    reaches = [places[-1] + 1 for places in filled if places]
    if not reaches:
        raise InputError(f"{name}: the file is empty.")
    width = median_high(reaches[len(reaches) // 2 :])
    for i, places in enumerate(filled):
        # R writes no name over the row names, or an empty one.
        unnamed = int(len(rows[i]) == width - 1 and len(places) == width - 1 > 1)
        full = 2 * (len(places) + (bool(places) and places[0] == 1)) > width
        if full and places[-1] + 1 + unnamed >= width:
            return i
    raise InputError(f"{name}: no row looks like a header. Give every column a name.")
