"""Sample sheets, held as text so that ids such as 01005 and NA survive."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unconfound.config.settings import Options
from unconfound.errors import InputError, suggestion
from unconfound.ingest.conventions import JOINED
from unconfound.ingest.readers.annotated import AnnDataFile
from unconfound.ingest.readers.cells import NUMBER, as_text
from unconfound.ingest.readers.formats import EXCEL, READERS, suffix_of
from unconfound.ingest.readers.frame import FrameTable
from unconfound.ingest.readers.geo import geo_columns
from unconfound.ingest.readers.parquet import ParquetTable
from unconfound.ingest.readers.sources import open_source
from unconfound.ingest.readers.table import Table
from unconfound.ingest.readers.text import TextTable
from unconfound.ingest.readers.workbook import Worksheet


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, list[str]]
    lines: list[int]  # where each row stands in the file
    semicolons: bool = False
    categories: dict[str, list[str]] = field(default_factory=dict)  # the levels of declared factors
    typed: Container[str] = ()  # the columns that may hold real numbers, written here with a point
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str, setting: str) -> list[str]:
        if name not in self.columns:
            hint = suggestion(name, self.columns)
            raise InputError(f"{self.name}: `{setting}` names {name!r}, which is no column. {hint}")
        return self.columns[name]


def read_sheet(path: str, options: Options | None = None) -> Sheet:
    suffix = suffix_of(path)
    if suffix == ".h5ad":
        return sheet_from_frame(AnnDataFile(path).obs, path)
    if suffix in EXCEL or suffix in READERS:
        # Of several worksheets, the one that has the most of the design's columns.
        design = options.design if options else ""
        return _from_table(open_source("samples", path, options, partial(_named_in, design)))
    if geo := geo_columns(path):
        return _from_rows(path, list(geo), enumerate(zip(*geo.values()), 1))
    text = TextTable(path)
    return _from_rows(path, text.header, text.rows(), semicolons=text.separator == ";")


def _named_in(design: str, table: Table) -> int:
    names = filter(None, set(table.header))
    return sum(bool(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", design)) for name in names)


def _from_table(table: Table) -> Sheet:
    if isinstance(table, FrameTable):
        return sheet_from_frame(table.frame, table.name)
    if isinstance(table, Worksheet):
        return _from_cells(table.name, table.header, table.rows, table.columns, notes=table.notes)
    rows = enumerate(zip(*table.read_text(range(len(table.header)))), 1)
    if isinstance(table, ParquetTable):
        typed = [name for name, dtype in table.head.schema.items() if dtype.is_numeric()]
        return _from_rows(table.name, table.header, rows, typed=typed, categories=table.levels())
    return _from_rows(table.name, table.header, rows, typed=table.header)


def sheet_from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    header = [str(frame.index.name or "index"), *(str(column).strip() for column in frame)]
    if header[0] in header[1:]:
        header[0] = "index"
    series = [frame.index.to_series(), *(column for _, column in frame.items())]
    columns = [s.astype(object).where(s.notna(), None).tolist() for s in series]
    categories = {
        column: [as_text(level) for level in s.cat.categories]
        for column, s in zip(header, series)
        if isinstance(s.dtype, pd.CategoricalDtype)
    }
    return _from_cells(name, header, range(1, len(frame) + 1), columns, categories=categories)


def _from_cells(
    name: str,
    header: list[str],
    lines: Iterable[int],
    columns: Sequence[Sequence[Any]],
    **known: Any,
) -> Sheet:
    """Write typed cells as text, so that no decimal mark can change a typed number."""
    typed, texts = [], []
    for title, column in zip(header, columns):
        fractions = [isinstance(cell, float | np.floating) and cell % 1 > 0 for cell in column]
        text = [as_text(cell) for cell in column]
        if any("," in cell and NUMBER.fullmatch(cell) for cell in text):
            text = [_without_mark(c) if fraction else c for c, fraction in zip(text, fractions)]
        elif any(fractions):
            typed.append(title)
        texts.append(text)
    return _from_rows(name, header, zip(lines, zip(*texts)), typed=typed, **known)


def _without_mark(number: str) -> str:
    """2.375 as 2375e-3."""
    whole, _, decimals = np.format_float_positional(float(number)).partition(".")
    return f"{whole}{decimals}e-{len(decimals)}"


def distinct(header: list[str]) -> list[str]:
    """Name blank and repeated columns by their place, so that none is picked by accident."""
    counts = Counter(header)
    return [
        name if name and counts[name] == 1 else f"{name} (column {place})".strip()
        for place, name in enumerate(header, 1)
    ]


def _from_rows(
    name: str, header: list[str], numbered: Iterable[tuple[int, Sequence[str]]], **known: Any
) -> Sheet:
    rows = dict(numbered)
    columns = {
        column: list(cells)
        for column, given, cells in zip(distinct(header), header, zip(*rows.values()))
        if given or any(cells)
    }
    if not columns:
        raise InputError(f"{name}: the sheet has no rows.")
    for chip, place in JOINED:
        if chip in columns and place in columns:  # as the matrix of an Illumina array names them
            joined = [f"{a}_{b}" for a, b in zip(columns[chip], columns[place])]
            columns.setdefault(f"{chip}_{place}", joined)
    return Sheet(name, columns, list(rows), **known)
