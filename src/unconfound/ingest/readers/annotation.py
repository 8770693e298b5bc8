"""What is known about the features: an annotation table, and negative controls."""

from functools import partial

import pandas as pd
import polars as pl

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import PLACE
from unconfound.ingest.readers.annotated import LayerTable
from unconfound.ingest.readers.formats import suffix_of
from unconfound.ingest.readers.frame import FrameTable
from unconfound.ingest.readers.ids import are_distinct, may_be_row_numbers
from unconfound.ingest.readers.sheet import distinct
from unconfound.ingest.readers.sources import open_source
from unconfound.ingest.readers.table import HEAD_ROWS, Table
from unconfound.ingest.readers.text import open_text
from unconfound.matrix.blocks import Array


def annotate(features: pl.DataFrame, source: str | pd.DataFrame, options: Options) -> pl.DataFrame:
    """Join by the column that holds the most feature ids. An id's first row counts."""
    ids = composed(features["feature"])
    table = open_source("features", source, options, partial(_holds, ids))
    name, annotation = table.name, _read(table)
    glimpse = ids.gather_every(len(ids) // 10_000 + 1)
    overlap = {c.name: glimpse.is_in(composed(c).implode()).sum() for c in annotation}
    heads = {c.name: c[:HEAD_ROWS].cast(pl.String).fill_null("").to_list() for c in annotation}
    # Row numbers match numeric ids by chance, so they yield to any column that nearly matches.
    near = [c for c in heads if 2 * overlap[c] >= max(overlap.values()) and are_distinct(heads[c])]
    real = [c for c in near if not may_be_row_numbers(c, heads[c]) and not PLACE.fullmatch(c)]
    key = max(real or overlap, key=overlap.__getitem__)
    if not overlap[key]:
        raise InputError(
            f"{name}: no column holds the matrix's feature ids, such as {listing(ids[:3])}. Its "
            f"first column has {listing(annotation[:3, 0])}. Use the same ids in both."
        )
    rest = [annotation[c] for c in annotation.columns if c not in ("", key, *features.columns)]
    known = annotation.select(composed(annotation[key]).alias("feature"), *rest)
    known = known.unique("feature", keep="first")
    joined = features.with_columns(ids).join(known, "feature", "left", maintain_order="left")
    return joined.with_columns(features["feature"])


def composed(ids: pl.Series) -> pl.Series:
    """An accent may be stored with its letter or after it, as macOS does."""
    text = ids.cast(pl.String)
    return text.str.normalize("NFC") if text.str.contains(r"\p{M}").any() else text


def _holds(ids: pl.Series, table: Table) -> bool:
    return any(ids.is_in(table.glimpse(i)).any() for i in range(min(len(table.header), 20)))


def column_names(table: Table) -> list[str]:
    """The columns that describe features."""
    return [*map(str, table.var.columns)] if isinstance(table, LayerTable) else [*table.header]


def _read(table: Table) -> pl.DataFrame:
    if isinstance(table, LayerTable):
        table = FrameTable(table.name, table.var)
    if isinstance(table, FrameTable):
        names = ["", *distinct(table.header[1:])]
        return pl.DataFrame({name: table.typed(i) for i, name in enumerate(names)})
    columns = zip(distinct(table.header), table.header, table.read_text(range(len(table.header))))
    return pl.DataFrame({name: c for name, given, c in columns if given or (c != "").any()})


def find_controls(controls: list[str] | str, ids: pl.Series) -> Array:
    """Mark the features that `controls` lists, in place or in a file."""
    if isinstance(controls, str):
        suffix_of(controls)
        with open_text(controls) as file:
            controls = [id_ for line in file if (id_ := line.rstrip().rstrip(",;").strip(' \t"'))]
    if not controls:
        raise InputError("controls: the file is empty. List one feature id on each line.")
    listed = composed(pl.Series(controls).str.strip_chars())
    marked = composed(ids).is_in(listed.implode()).to_numpy()
    if not marked.any():
        raise InputError(
            f"controls: none of {listing(controls)} is among the matrix's features, such as "
            f"{listing(ids[:3])}. Use the same ids in both."
        )
    return marked
