"""The features' ids and annotation, kept between jobs in a form that is read in parts."""

from dataclasses import fields
from io import BytesIO

import numpy as np
import polars as pl

from unconfound.files import replacing
from unconfound.matrix.blocks import Array
from unconfound.results.columns import Associations

ROW = " row"  # names from files are stripped, so none is like this
SLICE_ROWS = 50_000


def write_features(path: str, features: pl.DataFrame) -> None:
    with replacing(path) as partial:
        features.write_parquet(stored := BytesIO(), row_group_size=SLICE_ROWS, compression="lz4")
        partial.write_bytes(stored.getbuffer())


def read_features(path: str) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False)


def pick(features: pl.LazyFrame, rows: Array) -> pl.DataFrame:
    """A few rows, in the order given."""
    wanted, places = np.unique(rows, return_inverse=True)
    found = features.with_row_index(ROW).filter(pl.nth(0).is_in(wanted.tolist()))
    return found.collect(engine="streaming")[places].drop(ROW)


def annotation_columns(features: pl.DataFrame) -> list[pl.Series]:
    """The features' annotation, under names that no result column has."""
    taken = {"term", *(field.name for field in fields(Associations))}
    return [
        column.alias(f"{column.name}_annotation") if column.name in taken else column
        for column in features.get_columns()[1:]
    ]
