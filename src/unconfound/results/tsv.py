"""Write tables as text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from io import BytesIO
from typing import IO

import numpy as np
import polars as pl

from unconfound.matrix.blocks import Array
from unconfound.files import replacing

RESULT_COLUMNS = {
    "term", "effect", "se", "statistic", "df", "p_value", "fdr", "q_value", "n",
    "effect_unadjusted", "p_unadjusted", "effect_beta",
}  # fmt: skip
ROW = " row"  # names from files are stripped, so none is like this
SLICE_ROWS = 50_000
FORMULA = r"^\s*[=@+-]"
HARMLESS = r"^\s*([-+;,]*|[-+][\d.]+([eE][-+]?\d+)?)$"  # strands, and signed numbers


def annotation_columns(features: pl.DataFrame) -> list[pl.Series]:
    """The features' annotation, under names that no result column has."""
    return [
        column.alias(f"{column.name}_annotation") if column.name in RESULT_COLUMNS else column
        for column in features.get_columns()[1:]
    ]


def association_rows(
    features: pl.LazyFrame, term: str, columns: Callable[[slice], Mapping[str, Array]]
) -> Iterator[pl.DataFrame]:
    for start in range(0, features.select(pl.len()).collect().item(), SLICE_ROWS):
        part, values = (
            features.slice(start, SLICE_ROWS).collect(),
            columns(slice(start, start + SLICE_ROWS)),
        )
        numbers = [pl.Series(name, column, nan_to_null=True) for name, column in values.items()]
        labels = [part["feature"], pl.repeat(term, len(part), eager=True).alias("term")]
        yield pl.DataFrame([*labels, *numbers, *annotation_columns(part)])


def inert(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    suspect = text.str.contains(FORMULA).fill_null(False)
    if not suspect.any():
        return text
    return ("'" + text).alias(text.name).zip_with(suspect & ~text.str.contains(HARMLESS), text)


def write_rows(file: IO[bytes], parts: Iterable[pl.DataFrame], missing: str = "") -> None:
    for i, part in enumerate(parts):
        names = inert(pl.Series(part.columns))
        columns = [inert(c).replace("", None) if c.dtype == pl.String else c for c in part]
        safe = pl.DataFrame([column.alias(name) for column, name in zip(columns, names)])
        # Given a file, polars would write to its descriptor, past any compression.
        safe.write_csv(text := BytesIO(), separator="\t", include_header=i == 0, null_value=missing)
        file.write(text.getbuffer())


def write_table(path: str, parts: pl.DataFrame | Iterable[pl.DataFrame]) -> None:
    with replacing(path) as partial, open(partial, "wb") as file:
        write_rows(file, [parts] if isinstance(parts, pl.DataFrame) else parts)


def write_features(path: str, features: pl.DataFrame) -> None:
    """Keep the features' ids and annotation between jobs, in a form that is read in parts."""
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
