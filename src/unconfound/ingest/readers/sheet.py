"""Sample sheets, held as text so that ids such as 01005 and NA survive."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from unconfound.errors import InputError, suggestion
from unconfound.ingest.conventions import JOINED
from unconfound.ingest.readers import binary
from unconfound.ingest.readers.cells import as_text
from unconfound.ingest.readers.formats import EXCEL, READERS, open_table, suffix_of
from unconfound.ingest.readers.geo import geo_columns
from unconfound.ingest.readers.text import TextTable


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, list[str]]
    lines: list[int]  # where each row stands in the file
    semicolons: bool = False
    categories: dict[str, list[str]] = field(default_factory=dict)  # a frame's own level orders
    typed: Container[str] = ()  # the columns that may hold real numbers, written here with a point

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str, setting: str) -> list[str]:
        if name not in self.columns:
            hint = suggestion(name, self.columns)
            raise InputError(f"{self.name}: `{setting}` names {name!r}, which is no column. {hint}")
        return self.columns[name]


def read_sheet(path: str) -> Sheet:
    suffix = suffix_of(path)
    if suffix in EXCEL:
        header, rows = binary.excel_rows(path)
        return _from_rows(path, header, rows, typed=header)
    if suffix == ".h5ad":
        return sheet_from_frame(binary.read_anndata(path).obs, path)
    if suffix in READERS:
        table = open_table(path)
        columns = table.read_text(range(len(table.header)))
        return _from_rows(path, table.header, enumerate(zip(*columns), 1), typed=table.header)
    if geo := geo_columns(path):
        return _from_rows(path, list(geo), enumerate(zip(*geo.values()), 1))
    text = TextTable(path)
    return _from_rows(path, text.header, text.rows(), semicolons=text.separator == ";")


def sheet_from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    header = [str(frame.index.name or "index"), *(str(column).strip() for column in frame)]
    if header[0] in header[1:]:
        header[0] = "index"
    series = [frame.index.to_series(), *(column for _, column in frame.items())]
    columns = [[as_text(cell) for cell in s.astype(object).where(s.notna(), None)] for s in series]
    categories = {
        column: [as_text(level) for level in s.cat.categories]
        for column, s in zip(header, series)
        if isinstance(s.dtype, pd.CategoricalDtype)
    }
    typed = [column for column, s in zip(header, series) if infer_dtype(s) != "string"]
    return _from_rows(name, header, enumerate(zip(*columns), 1), categories=categories, typed=typed)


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
