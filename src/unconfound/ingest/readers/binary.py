"""Excel, Parquet, AnnData and R files, through their libraries."""

import importlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from unconfound.errors import InputError
from unconfound.ingest.readers import cells
from unconfound.ingest.readers.frame import FrameTable
from unconfound.ingest.readers.table import CHUNK_CELLS, HEAD_ROWS, Chunk, Table, find_header


class PolarsTable(Table):
    def __init__(self, name: str, frame: pl.LazyFrame, header: list[str] | None = None) -> None:
        self.name, self.frame = name, frame
        self.columns = frame.collect_schema().names()
        self.header = header or self.columns
        self.fewest_rows = frame.select(pl.len()).collect().item()
        self.head = frame.head(max(min(HEAD_ROWS, CHUNK_CELLS // len(self.header)), 5)).collect()

    def glimpse(self, column: int) -> list[str]:
        return [cells.as_text(cell) for cell in self.head[:, column]]

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        wanted = self.frame.select(self.columns[i] for i in {*text, *numeric})
        size = max(CHUNK_CELLS // len(self.header), 256)
        for batch in wanted.collect_batches(chunk_size=size):
            labels = [batch[self.columns[i]].cast(pl.String).fill_null("") for i in text]
            values = np.empty((len(batch), len(numeric)), order="F")
            for place, i in enumerate(numeric):
                values[:, place] = self._numbers(batch[self.columns[i]], self.header[i], labels)
            yield Chunk(labels, values)

    def _numbers(self, column: pl.Series, name: str, labels: list[pl.Series]) -> np.ndarray:
        if column.dtype.is_numeric():
            return column.cast(pl.Float64).to_numpy()
        values, bad = cells.numbers(column.cast(pl.String), ".")
        if len(bad):
            row = f"row {labels[0][int(bad[0])]!r}, " if labels else ""
            raise cells.not_a_number(f"{self.name}: {row}column {name!r}", column[int(bad[0])])
        return values


class ArrayTable(Table):
    """A numeric array, dense or sparse, with its row names as the first column."""

    def __init__(self, name: str, values: Any, rows: Sequence[Any], columns: Sequence[Any]) -> None:
        self.name, self.values = name, values
        self.names = pl.Series([str(row) for row in rows], dtype=pl.String)
        self.header = ["", *map(str, columns)]
        self.fewest_rows, self.indexed = len(rows), True

    def glimpse(self, column: int) -> list[str]:
        return [] if column else self.names[:HEAD_ROWS].to_list()

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> Iterator[Chunk]:
        size, columns = max(4 * CHUNK_CELLS // len(self.header), 1), np.array(numeric, int) - 1
        for start in range(0, len(self.names), size):
            names = self.names[start : start + size]
            block = self.values[start : start + size] if numeric else np.empty((len(names), 0))
            dense = block.toarray() if hasattr(block, "toarray") else np.asarray(block)
            yield Chunk([names for _ in text], dense[:, columns].astype(float))


def excel_rows(path: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header and the numbered rows of the first worksheet that holds anything."""
    with _library(path, "python_calamine", "Excel") as calamine:
        book = calamine.CalamineWorkbook.from_path(path)
        grids = (book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names)
        rows = [[cells.as_text(cell) for cell in row] for row in next(filter(None, grids), [])]
    at = find_header(path, rows[:HEAD_ROWS])
    return rows[at], [(i + 1, row) for i, row in enumerate(rows) if i > at and any(row)]


def excel_table(path: str) -> Table:
    header, rows = excel_rows(path)
    schema = {str(i): pl.String for i in range(len(header))}
    frame = pl.LazyFrame([row for _, row in rows], schema=schema, orient="row")
    return PolarsTable(path, frame, header)


def parquet_table(path: str) -> Table:
    with _library(path, "polars", "Parquet"):
        return PolarsTable(path, pl.scan_parquet(path, glob=False))


def read_anndata(path: str) -> Any:
    with _library(path, "anndata", "h5ad") as anndata:
        return anndata.read_h5ad(path, backed="r")


def anndata_table(path: str) -> Table:
    data = read_anndata(path)
    if "X" not in data.file:
        raise InputError(f"{path}: the file has no X. Store the values to analyse in X.")
    return ArrayTable(path, data.X, data.obs_names, data.var_names)


def rds_table(path: str) -> Table:
    with _library(path, "rdata", "rds") as rdata:
        stored = rdata.read_rds(path)
    if isinstance(stored, pd.DataFrame):
        return FrameTable(path, stored)
    named = getattr(stored, "ndim", 0) == 2 and len(getattr(stored, "coords", ())) == 2
    if not named or stored.dtype.kind not in "iuf":
        raise InputError(
            f"{path}: this is not a numeric matrix with row and column names. From a "
            "SummarizedExperiment, export it in R with saveRDS(as.matrix(assay(x)), 'matrix.rds') "
            "and write.csv(as.data.frame(colData(x)), 'samples.csv')."
        )
    return ArrayTable(path, stored.values, *(stored[axis].values for axis in stored.dims))


@contextmanager
def _library(path: str, module: str, kind: str) -> Iterator[ModuleType]:
    """Import a format's library, and word whatever goes wrong inside it."""
    try:
        library = importlib.import_module(module)
    except ImportError:
        raise InputError(f"{path}: {kind} files need a library: pip install {module}") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield library
    except Exception as error:
        raise InputError(
            f"{path}: this cannot be read as {kind} ({str(error)[:200]}). Export it as TSV."
        ) from None
