"""Parquet, with what its metadata declare: the index, and the levels of factors."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from unconfound.ingest.readers import cells
from unconfound.ingest.readers.binary import library
from unconfound.ingest.readers.table import CHUNK_CELLS, HEAD_ROWS, Chunk, Table

UNNAMED_INDEX = "__index_level_0__"


class ParquetTable(Table):
    def __init__(self, path: str, decimal: str | None = None) -> None:
        self.name, self.decimal = path, decimal
        with library(path, "polars", "Parquet"):
            frame = pl.scan_parquet(path, glob=False)
            self.fewest_rows = frame.select(pl.len()).collect().item()
            if (index := _index(path, frame.collect_schema().names())) is not None:
                name = index.meta.output_name()
                frame = frame.select(index, pl.exclude(name))
            self.frame, self.columns = frame, frame.collect_schema().names()
            self.head = frame.head(
                max(min(HEAD_ROWS, CHUNK_CELLS // len(self.columns)), 5)
            ).collect()
        self.header = ["" if name == UNNAMED_INDEX else name for name in self.columns]
        # Numbers with no name may be what filtering left of the row numbers.
        numbered = not self.header[0] and self.head.dtypes[0].is_numeric()
        self.indexed = index is not None and not numbered

    def glimpse(self, column: int) -> list[str]:
        return [cells.as_text(cell) for cell in self.head[:, column]]

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        wanted = self.frame.select(self.columns[i] for i in {*text, *numeric})
        size, mark = max(CHUNK_CELLS // len(self.header), 256), self.decimal or self._mark(numeric)
        for batch in wanted.collect_batches(chunk_size=size):
            labels = [batch[self.columns[i]].cast(pl.String).fill_null("") for i in text]
            values = np.empty((len(batch), len(numeric)), order="F")
            for place, i in enumerate(numeric):
                values[:, place] = self._numbers(batch[self.columns[i]], mark, labels)
            yield Chunk(labels, values)

    def levels(self) -> dict[str, list[str]]:
        """Each factor's levels in their order, or none where the file does not keep an order."""
        found = {}
        # The order is that of the column's dictionary, which polars does not show.
        with library(self.name, "arro3.io", "Parquet") as arrow:
            from arro3.core import DataType, dictionary_dictionary

            stored = arrow.read_parquet(self.name).read_all()
            for name in stored.column_names:
                field, column = stored.schema.field(name), stored[name]
                if not DataType.is_dictionary(field.type):
                    continue
                dtype = self.head.schema[name]
                if isinstance(dtype, pl.Enum):
                    found[name] = dtype.categories.to_list()
                elif dtype != pl.Categorical or any(
                    key.startswith(b"_PL_") for key in field.metadata
                ):
                    found[name] = []
                else:
                    parts = (dictionary_dictionary(part).to_pylist() for part in column.chunks)
                    found[name] = [cells.as_text(level) for part in parts for level in part]
        return found

    def _mark(self, numeric: Sequence[int]) -> str:
        """The decimal mark of numbers stored as text, from the first rows that have one."""
        dtypes = self.head.dtypes
        names = [self.columns[i] for i in numeric if not dtypes[i].is_numeric()][:200]
        if not names:
            return "."
        written = self.frame.select(pl.col(names).cast(pl.String))
        marked = written.filter(pl.any_horizontal(pl.all().str.contains(r"[.,]\d")))
        sample = pl.concat([written.head(50), marked.head(50)]).collect(engine="streaming")
        found = (cell.strip() for column in sample for cell in column.drop_nulls())
        return cells.decimal_mark(found, False, self.name)

    def _numbers(self, column: pl.Series, mark: str, labels: list[pl.Series]) -> np.ndarray:
        if column.dtype.is_numeric():
            return column.cast(pl.Float64).to_numpy()
        values, bad = cells.numbers(column.cast(pl.String), mark)
        if len(bad):
            row = f"row {labels[0][int(bad[0])]!r}, " if labels else ""
            place = f"{self.name}: {row}column {column.name!r}"
            raise cells.not_a_number(place, column[int(bad[0])])
        return values


def _index(path: str, columns: list[str]) -> pl.Expr | None:
    """The index that pandas wrote: a column, several, or a range that only the metadata hold."""
    declared = json.loads(pl.read_parquet_metadata(path).get("pandas", "{}"))
    match declared.get("index_columns", [UNNAMED_INDEX]):
        case [{"name": name, "start": start, "step": step}] if name or (start, step) != (0, 1):
            numbers = start + step * pl.row_index().cast(pl.Int64)
            return None if name in columns else numbers.alias(name or UNNAMED_INDEX)
        case [str(name)] if name in columns:
            return pl.col(name)
        case [_, _, *_] as names if set(names) <= set(columns):
            return pl.concat_str(names, separator=":").alias(":".join(names))
    return None
