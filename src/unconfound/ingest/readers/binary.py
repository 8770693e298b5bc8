"""Arrays and R files, and the way to a binary format's library."""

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
from unconfound.ingest.readers.frame import FrameTable
from unconfound.ingest.readers.table import CHUNK_CELLS, HEAD_ROWS, Chunk, Table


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


def rds_table(path: str, decimal: str | None) -> Table:
    with library(path, "rdata", "rds") as rdata:
        stored = rdata.read_rds(path)
    if isinstance(stored, pd.DataFrame):
        return FrameTable(path, stored, decimal)
    named = getattr(stored, "ndim", 0) == 2 and len(getattr(stored, "coords", ())) == 2
    if not named or stored.dtype.kind not in "iuf":
        raise InputError(
            f"{path}: this is not a numeric matrix with row and column names. From a "
            "SummarizedExperiment, export it in R with saveRDS(as.matrix(assay(x)), 'matrix.rds') "
            "and write.csv(as.data.frame(colData(x)), 'samples.csv')."
        )
    return ArrayTable(path, stored.values, *(stored[axis].values for axis in stored.dims))


@contextmanager
def library(path: str, module: str, kind: str) -> Iterator[ModuleType]:
    """Import a format's library, and word whatever goes wrong inside it."""
    try:
        found = importlib.import_module(module)
    except ImportError:
        raise InputError(f"{path}: {kind} files need a library: pip install {module}") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield found
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: this cannot be read as {kind} ({str(error)[:200]}). Export it as TSV."
        ) from None
