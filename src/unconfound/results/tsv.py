"""Write tables as text."""

from collections.abc import Iterable
from io import BytesIO
from typing import IO

import polars as pl

from unconfound.files import replacing

FORMULA = r"^\s*[=@+-]"
HARMLESS = r"^\s*([-+;,?]*|[-+][\d.]+([eE][-+]?\d+)?)$"  # strands, directions, signed numbers


def inert(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    suspect = text.str.contains(FORMULA).fill_null(False)
    if not suspect.any():
        return text
    return ("'" + text).alias(text.name).zip_with(suspect & ~text.str.contains(HARMLESS), text)


def as_given(text: pl.Expr) -> pl.Expr:
    """Undo `inert`, in a table that we wrote."""
    rest = text.str.strip_prefix("'")
    guarded = rest.str.contains(FORMULA) & ~rest.str.contains(HARMLESS)
    return pl.when(guarded).then(rest).otherwise(text)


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
