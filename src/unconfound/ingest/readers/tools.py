"""The file that a tool writes for one sample: which tool's it is, and what it holds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import FEATURE_ID, SYMBOL, any_of
from unconfound.ingest.readers import cells
from unconfound.ingest.readers.formats import open_table
from unconfound.ingest.readers.table import Table
from unconfound.matrix.blocks import Array


@dataclass(frozen=True)
class Tool:
    """The features' ids are in the first column."""

    name: str
    columns: tuple[str, ...]  # how its header starts; or what its columns are, if it writes none
    values: tuple[int, ...]
    headed: bool = True


STRANDS = ("unstranded", "forward", "reverse")
STAR = Tool("STAR", ("gene", *STRANDS), (1, 2, 3), headed=False)
BISMARK = Tool("Bismark", ("chr", "start", "end", "%", "M", "U"), (1, 2, 3, 4, 5), headed=False)
RSEM = ("length", "effective_length", "expected_count")
TOOLS = (
    Tool("salmon", ("Name", "Length", "EffectiveLength", "TPM", "NumReads"), (4,)),
    Tool("RSEM", ("gene_id", "transcript_id(s)", *RSEM), (4,)),
    Tool("RSEM", ("transcript_id", "gene_id", *RSEM), (4,)),
    Tool("HTSeq", ("gene", "count"), (1,), headed=False),
    Tool("HTSeq", ("gene", "name", "count"), (2,), headed=False),
    STAR,
    BISMARK,
)
ID_HEADING = any_of(rf"|id|name|feature|{FEATURE_ID.pattern}|{SYMBOL.pattern}")


@dataclass(frozen=True)
class SampleFile:
    path: str
    tool: Tool
    ids: pl.Series
    values: Array  # rows x the tool's `values`


def read_file(path: str, decimal: str | None) -> SampleFile:
    table = open_table(path, decimal)
    tool = next((tool for tool in TOOLS if _fits(tool, table)), None)
    if tool is None:
        raise InputError(
            f"{path}: this is no file of {', '.join(dict.fromkeys(t.name for t in TOOLS))}. Its "
            f"first row is {listing(table.header, 8)}. Give the tool's own files, or files of two "
            "columns: the feature and its value."
        )
    ids, values = [], []
    if not (tool.headed or _has_header(table, tool)):
        ids.append(pl.Series([table.header[0]]))
        values.append(_first_row(table, tool, decimal))
    for chunk in table.read([0], tool.values):
        ids.append(chunk.text[0] + "")  # a copy, which lets go of the chunk's other text
        values.append(chunk.values)
    return SampleFile(path, tool, pl.concat(ids, rechunk=True), np.concatenate(values))


def _fits(tool: Tool, table: Table) -> bool:
    if tool.headed:
        return tuple(table.header[: len(tool.columns)]) == tool.columns
    places = range(1, len(tool.columns))
    if any(table.header[len(tool.columns) :]) or len(table.header) < len(tool.columns):
        return False
    return table.text_columns(places) == [i for i in places if i not in tool.values]


def _has_header(table: Table, tool: Tool) -> bool:
    """Someone may have added one, and a sample's id in it may look like a value."""
    named = not cells.is_numeric(table.header[i] for i in tool.values)
    return named or bool(ID_HEADING.fullmatch(table.header[0]))


def _first_row(table: Table, tool: Tool, decimal: str | None) -> Array:
    """The row that the table took for its header."""
    row = [table.header[i] for i in tool.values]
    below = [cell for i in tool.values for cell in table.glimpse(i)]
    mark = decimal or cells.decimal_mark(row + below, False, table.name)
    values, bad = cells.numbers(pl.Series(row), mark)
    if len(bad):
        raise cells.not_a_number(f"{table.name}: row {table.header[0]!r}", row[bad[0]])
    return values[None]
