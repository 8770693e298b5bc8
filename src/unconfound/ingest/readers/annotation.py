"""What is known about the features: an annotation table, and negative controls."""

import pandas as pd
import polars as pl

from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import PLACE
from unconfound.ingest.readers.formats import open_table, suffix_of
from unconfound.ingest.readers.frame import FrameTable
from unconfound.ingest.readers.ids import are_distinct, may_be_row_numbers
from unconfound.ingest.readers.sheet import distinct
from unconfound.ingest.readers.table import HEAD_ROWS
from unconfound.ingest.readers.text import open_text
from unconfound.matrix.blocks import Array


def annotate(features: pl.DataFrame, source: str | pd.DataFrame) -> pl.DataFrame:
    """Join by the column that holds the most feature ids. An id's first row counts."""
    name, annotation = _read(source)
    ids = features["feature"]
    glimpse = ids.gather_every(len(ids) // 10_000 + 1)
    overlap = {c.name: glimpse.is_in(c.cast(pl.String).implode()).sum() for c in annotation}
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
    known = annotation.select(annotation[key].cast(pl.String).alias("feature"), *rest)
    known = known.unique("feature", keep="first")
    return features.join(known, on="feature", how="left", maintain_order="left")


def _read(source: str | pd.DataFrame) -> tuple[str, pl.DataFrame]:
    if isinstance(source, pd.DataFrame):
        frame = FrameTable("features", source)
        names = ["", *distinct(frame.header[1:])]
        return frame.name, pl.DataFrame({name: frame.typed(i) for i, name in enumerate(names)})
    table = open_table(source)
    columns = zip(distinct(table.header), table.header, table.read_text(range(len(table.header))))
    return source, pl.DataFrame({name: c for name, given, c in columns if given or (c != "").any()})


def find_controls(controls: list[str] | str, ids: pl.Series) -> Array:
    """Mark the features that `controls` lists, in place or in a file."""
    if isinstance(controls, str):
        suffix_of(controls)
        with open_text(controls) as file:
            controls = [line.strip().strip('"') for line in file if line.strip()]
    marked = ids.is_in([id_.strip() for id_ in controls]).to_numpy()
    if not marked.any():
        raise InputError(
            f"controls: none of {listing(controls)} is among the matrix's features, such as "
            f"{listing(ids[:3])}. Use the same ids in both."
        )
    return marked
