"""GMT files: on each line a set's name, a description, and its genes, between tabs."""

from collections.abc import Iterable

import polars as pl

from unconfound.errors import InputError
from unconfound.ingest.readers.formats import suffix_of
from unconfound.ingest.readers.text import open_text


def read_gene_sets(paths: Iterable[str]) -> pl.DataFrame:
    """A row for each `set` and `gene`. A set may be repeated, but not its name for another."""
    sets = pl.concat(map(_read, paths))
    repeated = sets.filter(pl.col("set").is_duplicated()).with_columns(pl.col("gene").list.sort())
    others = repeated.unique(["set", "gene"], keep="first", maintain_order=True)
    for path, line, name, _ in others.filter(~pl.col("set").is_first_distinct()).iter_rows():
        raise InputError(f"{path}: line {line}: two sets are named {name!r}. Rename one.")
    return sets.unique("set", maintain_order=True).select("set", "gene").explode("gene")


def _read(path: str) -> pl.DataFrame:
    suffix_of(path)
    with open_text(path) as file:
        lines = pl.DataFrame({"text": list(file)}, {"text": str}).with_row_index("line", 1)
    cells = pl.col("text").str.split("\t").list.eval(pl.element().str.strip_chars(' "\r\n\xa0'))
    sets = lines.with_columns(cells).select(
        path=pl.lit(path),
        line="line",
        set=pl.col("text").list.first(),
        gene=pl.col("text").list.slice(2).list.filter(pl.element() != ""),
    )
    if (sets := sets.filter(pl.col("gene").list.len() > 0)).is_empty():
        raise InputError(
            f"{path}: this is no GMT file. Each line holds a set's name, a description and its "
            "genes, with tabs between them."
        )
    return sets
