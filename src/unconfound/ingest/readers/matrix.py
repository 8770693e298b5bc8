"""A matrix joined to a sample sheet, whichever way round and wherever it is held."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from unconfound.config.settings import Options
from unconfound.ingest.limits import MOST_SAMPLES, check_size
from unconfound.ingest.readers import cells
from unconfound.ingest.readers.layout import find_layout, text_columns
from unconfound.ingest.readers.matching import Match, match_samples, verify
from unconfound.ingest.readers.sheet import Sheet, distinct
from unconfound.ingest.readers.table import Chunk, Table
from unconfound.matrix.blocks import spans
from unconfound.matrix.stores import FileRows, Store, allocate

FLAGGED = "\0flagged"  # a column of the features' table that is not annotation


class Matrix:
    name: str
    match: Match
    samples: list[int]  # the places of all samples, matched or not
    notes: list[str]

    def load(self, places: list[int], writable: bool) -> tuple[Store, pl.DataFrame]:
        """Return these samples' values, and the features: `feature`, then any annotation."""
        raise NotImplementedError

    def verify(self, sheet: Sheet) -> None:
        verify(self.match, self.name, sheet, [self.match.candidates[i] for i in self.samples])


def join_table(
    table: Table, sheet: Sheet, options: Options, path: str, most_cells: float = np.inf
) -> Matrix:
    """Recognise the orientation from the sample ids. The values will be stored at `path`."""
    match = match_samples(table.header, sheet, options)
    turned = _samples_in_rows(table, match, sheet, options)
    if turned is None:
        return SamplesInColumns(table, match, options, path, most_cells)
    return SamplesInRows(table, *turned, sheet, path)


def _samples_in_rows(
    table: Table, in_header: Match, sheet: Sheet, options: Options
) -> tuple[int, Match] | None:
    """The column that holds the sample ids, if one does so better than the header."""
    if in_header.share >= 0.5 or table.fewest_rows > MOST_SAMPLES:
        return None
    columns = sorted({0, *text_columns(table, list(range(min(len(table.header), 20))))})
    if 2 * len(in_header.rows) >= len(sheet):  # then only the first rows are worth a look
        glimpses = (match_samples([row[i] for row in table.head], sheet, options) for i in columns)
        if all(glimpse.share <= in_header.share for glimpse in glimpses):
            return None
    matches = [match_samples(ids.to_list(), sheet, options) for ids in table.read_text(columns)]
    column, best = max(zip(columns, matches), key=lambda pair: pair[1].rank)
    return (column, best) if best.beats(in_header) else None


class SamplesInColumns(Matrix):
    def __init__(
        self, table: Table, match: Match, options: Options, path: str, most_cells: float
    ) -> None:
        self.name, self.table, self.match = table.name, table, match
        self.path, self.most_cells = path, most_cells
        self.layout = layout = find_layout(table, match, options.feature_id)
        self.samples = layout.samples
        ids = "row numbers" if layout.feature_id is None else repr(table.header[layout.feature_id])
        self.notes = [
            f"Features are in rows, with ids from {ids if ids != repr('') else 'the row names'}."
        ]
        if layout.detection:
            self.notes.append(
                f"{len(layout.detection)} columns of detection p-values were ignored."
            )
        check_size(self.name, table.fewest_rows, len(match.rows))

    def load(self, places: list[int], writable: bool) -> tuple[Store, pl.DataFrame]:
        layout, header, count, labels = self.layout, self.table.header, 0, []
        ids = [] if layout.feature_id is None else [layout.feature_id]
        text = [*ids, *layout.annotation, *layout.flags]
        store = allocate((0, len(places)), self.path)
        for chunk in self.table.read(text, places):
            store[count:] = chunk.values
            count += len(chunk.values)
            labels.append([_compact(column) for column in chunk.text])
            check_size(self.name, count, len(places))
            if count * len(places) > self.most_cells:
                self.notes.append(f"Only the first {count:,} features were read.")
                break
        columns = [pl.concat(pieces) for pieces in zip(*labels)]
        if not ids:
            columns.insert(0, pl.int_range(1, count + 1, eager=True).cast(pl.String))
        names = ["feature", *distinct(["feature", *(header[i] for i in layout.annotation)])[1:]]
        features = pl.DataFrame(dict(zip(names, columns)))
        if flags := columns[len(names) :]:
            features = features.with_columns(
                pl.any_horizontal(f == "+" for f in flags).alias(FLAGGED)
            )
        return FileRows(self.path, (count, len(places))), features


class SamplesInRows(Matrix):
    def __init__(self, table: Table, column: int, match: Match, sheet: Sheet, path: str) -> None:
        self.name, self.table, self.match = table.name, table, match
        self.column, self.path = column, path
        self.samples = list(self.match.candidates)
        others = [i for i, name in enumerate(table.header) if name and i != column]
        known = [i for i in others if table.header[i] in sheet.columns]
        skipped = {*known, *text_columns(table, others[:50] + others[-50:])}
        self.features = [i for i in others if i not in skipped]
        self.notes = ["Samples are in rows, so the matrix was transposed."]
        if skipped:
            names = ", ".join(repr(table.header[i]) for i in sorted(skipped))
            self.notes.append(f"These columns describe samples, and are not features: {names}.")
        check_size(self.name, len(self.features), len(self.match.rows))

    def load(self, places: list[int], writable: bool) -> tuple[Store, pl.DataFrame]:
        """Spill each run of samples feature by feature, then put the runs side by side."""
        p = len(self.features)
        store = allocate((p, len(places)), self.path)
        spill, runs, done = f"{self.path}.spill", [], 0
        allocate((0, 0), spill)
        try:
            for run in self._runs(self.table.read([self.column], self.features), places):
                runs.append(FileRows(spill, (p, len(run)), 8 * p * done))
                runs[-1][0:] = run.T
                done += len(run)
            for span in spans(store):
                store[span] = np.hstack([run[span] for run in runs])
        finally:
            Path(spill).unlink()
        names = [self.table.header[i] for i in self.features]
        return store, pl.DataFrame({"feature": names}, schema={"feature": pl.String})

    def _runs(self, chunks: Iterator[Chunk], places: list[int]) -> Iterator[np.ndarray]:
        start, held = 0, []
        for chunk in chunks:
            held.append(chunk.values[np.isin(start + np.arange(len(chunk.values)), places)])
            start += len(chunk.values)
            if sum(block.size for block in held) > 2**23:
                yield np.concatenate(held)
                held = []
        if held:
            yield np.concatenate(held)


class InMemory(Matrix):
    def __init__(self, frame: pd.DataFrame, sheet: Sheet, options: Options) -> None:
        self.name, self.notes = "matrix", []
        self.match = match_samples([cells.as_text(name) for name in frame], sheet, options)
        if self.match.share < 0.5 and len(frame) <= MOST_SAMPLES:
            other = match_samples([cells.as_text(name) for name in frame.index], sheet, options)
            if other.beats(self.match):
                frame, self.match = frame.T, other
                self.notes.append("Samples are in rows, so the matrix was transposed.")
        self.frame, self.samples = frame, list(self.match.candidates)
        check_size(self.name, len(frame), len(self.match.rows))

    def load(self, places: list[int], writable: bool) -> tuple[Store, pl.DataFrame]:
        frame = self.frame if len(places) == self.frame.shape[1] else self.frame.iloc[:, places]
        ids = frame.index.to_numpy() if frame.index.dtype.kind in "iu" else frame.index.tolist()
        if frame.index.inferred_type not in ("string", "integer"):
            ids = [str(id_) for id_ in ids]
        features = pl.DataFrame({"feature": pl.Series(ids, strict=False).cast(pl.String)})
        if not all(dtype.kind in "iuf" for dtype in frame.dtypes):
            return np.column_stack([self._numbers(column) for _, column in frame.items()]), features
        if any(not isinstance(dtype, np.dtype) for dtype in frame.dtypes):
            return frame.astype(float).to_numpy(copy=True), features
        return frame.to_numpy(dtype=float, copy=writable), features

    def _numbers(self, column: pd.Series) -> np.ndarray:
        text = [cells.as_text(cell) for cell in column.astype(object).where(column.notna(), None)]
        values, bad = cells.numbers(pl.Series(text, dtype=pl.String), ".")
        if len(bad):
            place = f"{self.name}: row {column.index[bad[0]]!r}, column {column.name!r}"
            raise cells.not_a_number(place, text[bad[0]])
        return values


def _compact(column: pl.Series) -> pl.Series:
    """Copy a column's text, which otherwise keeps its whole chunk of the file in memory."""
    return column + ""
