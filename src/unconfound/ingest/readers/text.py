"""Delimited text, plain or compressed, streamed in chunks."""

import csv
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import TextIO

import numpy as np
import polars as pl
from xopen import xopen

from unconfound.errors import InputError
from unconfound.ingest.readers import cells
from unconfound.ingest.readers.table import HEAD_ROWS, Chunk, Table, find_header
from unconfound.matrix.blocks import announced, each

SEPARATORS = "\t;,| "
HEAD_CHARACTERS = 2**20
CHUNK_CHARACTERS = 2**22
END_OF_ROW = "\x1e"

csv.field_size_limit(2**31 - 1)


@contextmanager
def open_text(path: str) -> Iterator[TextIO]:
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8 TSV or CSV.") from None
    except (EOFError, OSError, zlib.error, csv.Error) as error:
        raise InputError(f"{path}: the file is damaged or cannot be read: {error}") from None


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row, with the number of lines read up to its end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, [cell.strip() for cell in row]


class TextTable(Table):
    def __init__(self, path: str, decimal: str | None = None) -> None:
        self.name, self.decimal = path, decimal
        lines = self._first_lines()
        self.separator = max(SEPARATORS, key=lambda separator: _regularity(lines, separator))
        ends, rows = zip(*split([*lines, ""], self.separator))
        at = find_header(path, list(rows))
        self.header = rows[at]
        if lines[0].startswith("#1.3"):  # GCT: rows of sample annotation follow the header
            at += int(rows[1][3])
        self.skipped = ends[at]
        self.head = [row for row in rows[at + 1 :] if _is_data(row)]
        if not self.head:
            raise InputError(
                f"{path}: the table has no rows. If this is a GEO series matrix, the data are in "
                "the series' supplementary files; this file can still serve as `samples`."
            )
        if all(len(row) == len(self.header) + 1 for row in self.head[:2]):
            trailing = not any(row[-1] for row in self.head)
            self.header = [*self.header, ""] if trailing else ["", *self.header]
        self.fewest_rows = os.path.getsize(path) // (2 * max(map(len, lines)))

    def glimpse(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.head]

    def _first_lines(self) -> list[str]:
        lines, rows, size = [], 0, 0
        with open_text(self.name) as file:
            for line in file:
                lines.append("\n" if line.startswith("!") else line)  # GEO's metadata
                rows, size = rows + bool(lines[-1].strip()), size + len(lines[-1])
                if rows > HEAD_ROWS or (size > HEAD_CHARACTERS and rows > 5):
                    break
        return lines

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Every row with its line number, for a small table."""
        with open_text(self.name) as file:
            for line, row in self._checked(islice(file, self.skipped, None), 0):
                yield self.skipped + line, row

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        glimpse = (cell for i in numeric[:200] for cell in self.glimpse(i)[:50])
        decimal = self.decimal or cells.decimal_mark(glimpse, self.separator == ";", self.name)
        columns = np.array(numeric, dtype=int)
        chunks = announced(self._chunks(), lambda i: f"{i * CHUNK_CHARACTERS >> 20:,} MB read")
        return each(lambda chunk: self._parse(*chunk, text, columns, decimal), chunks)

    def _chunks(self) -> Iterator[tuple[int, str]]:
        """Yield whole lines, with the number of characters of the table before them."""
        with open_text(self.name) as file:
            for _ in range(self.skipped):
                file.readline()
            before = 0
            while chunk := file.read(CHUNK_CHARACTERS) + file.readline():
                yield before, chunk
                before += len(chunk)

    def _parse(
        self, before: int, chunk: str, text: Sequence[int], numeric: np.ndarray, decimal: str
    ) -> Chunk:
        width = len(self.header) + 1
        flat = self._regular_cells(chunk)
        if flat is None:
            checked = self._checked(chunk.split("\n"), before, numeric.max(initial=0) + 1)
            flat = pl.Series([c for _, row in checked for c in (*row, END_OF_ROW)], dtype=pl.String)
        labels = [flat.gather_every(width, i).fill_null("").str.strip_chars() for i in text]
        if not len(numeric):
            return Chunk(labels, np.empty((len(flat) // width, 0)))
        values = cells.plain_numbers(flat, decimal).reshape(-1, width).take(numeric, axis=1)
        rows, columns = np.divmod(odd := np.flatnonzero(np.isnan(values)), len(numeric))
        if len(odd):
            doubtful = flat.gather(rows * width + numeric[columns])
            values.ravel()[odd], bad = cells.numbers(doubtful, decimal)
            if len(bad):
                row, column = int(rows[bad[0]]), int(numeric[columns[bad[0]]])
                line, _ = next(islice(self._checked(chunk.split("\n"), before), row, None))
                place = f"line {self._lines_before(before) + line} ({flat[row * width]!r})"
                place = f"{self.name}: {place}, column {self.header[column]!r}"
                raise cells.not_a_number(place, doubtful[int(bad[0])])
        return Chunk(labels, values)

    def _regular_cells(self, chunk: str) -> pl.Series | None:
        """All cells as one column, if every line is a full row.

        With the separator as the end of a record, the cost follows the number of cells alone: a
        table of a million columns is read as fast as one of a million rows.
        """
        separator, width = self.separator, len(self.header) + 1
        data = (chunk if chunk.endswith("\n") else chunk + "\n").encode()
        try:
            flat = pl.read_csv(
                data.replace(b"\n", f"{separator}{END_OF_ROW}{separator}".encode()),
                has_header=False,
                separator="\x1f",
                eol_char=separator,
                schema={"cell": pl.String},
            ).to_series()
        except pl.exceptions.PolarsError:
            return None
        ends, firsts = flat.gather_every(width, width - 1), flat.gather_every(width).fill_null("")
        regular = len(flat) % width == 0 and ends.eq_missing(END_OF_ROW).all()
        return flat if regular and not firsts.str.contains(r'^\s*("|#|!|$)').any() else None

    def _lines_before(self, before: int) -> int:
        """Lines are counted only when a message needs their number."""
        earlier = takewhile(lambda chunk: chunk[0] < before, self._chunks())
        return self.skipped + sum(chunk.count("\n") for _, chunk in earlier)

    def _checked(
        self, lines: Iterable[str], before: int, least: int = 1
    ) -> Iterator[tuple[int, list[str]]]:
        """Rows of full width. MaxQuant and Excel leave out empty cells past the `least` needed."""
        width = len(self.header)
        for line, row in split(lines, self.separator):
            if not _is_data(row) or row == self.header:
                continue
            if any(row[width:]) or len(row) < least:
                raise InputError(
                    f"{self.name}: line {self._lines_before(before) + line} ({row[0][:60]!r}) has "
                    f"{len(row)} cells, but the header has {width}. Check for a cut-off file, or "
                    "a stray separator or quote."
                )
            yield line, (row + [""] * width)[:width]


def _is_data(row: list[str]) -> bool:
    """Blank rows are not, nor comments, nor the line that ends a GEO table."""
    return any(row) and not (row[0].startswith(("#", "!")) and not any(row[1:]))


def _regularity(lines: list[str], separator: str) -> tuple[float, bool]:
    """How many lines a separator splits alike. A header may be one cell short."""
    if not any(separator in line for line in lines):
        return 0, False
    widths = [len(row) for _, row in split(lines, separator) if len(row) > 1]
    if not widths:
        return 0, False
    common, count = Counter(widths).most_common(1)[0]
    count += widths[0] == common - 1
    # Spaces are inside many cells, so they separate only where nothing else does.
    return (count / 3 if separator == " " else count), separator == "\t"
