"""The file that a tool writes for one sample: which tool's it is, and what it holds."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import CHROMOSOME, FEATURE_ID, SYMBOL, any_of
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
ID_HEADING = any_of(
    r"|(.*[_ .])?(id|name)|feature|protein|"
    rf"{FEATURE_ID.pattern}|{SYMBOL.pattern}|{CHROMOSOME.pattern}"
)
VALUE_HEADING = any_of(r".*(counts?|reads|value|\.bam)")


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
    file = SampleFile(path, tool, pl.concat(ids, rechunk=True), np.concatenate(values))
    for row in (file.ids == "").arg_true():
        raise InputError(
            f"{path}: row {row + 1:,} of the data has no id. Add it, or remove the row."
        )
    return file


def plainly(name: str) -> str:
    """A tool's name for a column, whatever R or a person did to its case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def _fits(tool: Tool, table: Table) -> bool:
    if tool.headed:
        return [*map(plainly, table.header[: len(tool.columns)])] == [*map(plainly, tool.columns)]
    places = range(1, len(tool.columns))
    if any(table.header[len(tool.columns) :]) or len(table.header) < len(tool.columns):
        return False
    return table.text_columns(places) == [i for i in places if i not in tool.values]


def _has_header(table: Table, tool: Tool) -> bool:
    """Someone may have added one. Only its words tell it from a first row with a faulty value."""
    first, last = table.header[0], table.header[tool.values[-1]]
    return bool(ID_HEADING.fullmatch(first) or VALUE_HEADING.fullmatch(last))


def _first_row(table: Table, tool: Tool, decimal: str | None) -> Array:
    """The row that the table took for its header."""
    row = [table.header[i] for i in tool.values]
    below = [cell for i in tool.values for cell in table.glimpse(i)]
    mark = decimal or cells.decimal_mark(row + below, False, table.name)
    values, bad = cells.numbers(pl.Series(row), mark)
    if len(bad):
        raise cells.not_a_number(f"{table.name}: row {table.header[0]!r}", row[bad[0]])
    return values[None]
