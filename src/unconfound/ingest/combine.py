"""`combine_by`: the rows that share a value of an annotation column become one feature."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import csr_array

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing, suggestion
from unconfound.ingest.conventions import CONTAMINANT
from unconfound.ingest.readers.annotated import LayerTable
from unconfound.ingest.readers.annotation import column_names, composed, find_controls
from unconfound.ingest.readers.long import LongTable
from unconfound.ingest.readers.matrix import Matrix, SamplesInColumns
from unconfound.ingest.readers.sources import open_source
from unconfound.ingest.scales.polish import polish
from unconfound.ingest.scales.raw import Raw
from unconfound.matrix.blocks import Array, block_rows, each
from unconfound.matrix.groups import membership
from unconfound.matrix.stores import FileRows, Store, take
from unconfound.study import Untested

MOST_MEMBERS = 10_000  # a group is fitted in memory; titin has a few thousand peptides
# By their exact case: `na` and `nan` are genes of the fly.
UNNAMED = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "null", ".", "-", "---"]


def check_headers(
    column: str, matrix: Matrix, annotation: pd.DataFrame | str | None, options: Options
) -> None:
    """Refuse a misspelt column before the matrix is read."""
    table, known = matrix.table, ["feature"]
    if isinstance(table, LayerTable):
        known += column_names(table)
    elif isinstance(matrix, SamplesInColumns):
        known += [table.header[i] for i in matrix.layout.annotation]
    elif isinstance(matrix, LongTable):
        known += [name for name in table.header if name != matrix.export.feature]
    if annotation is not None and column not in known:
        table = open_source("features", annotation, options, lambda t: column in t.header)
        known += column_names(table)
    _check_column(table.name, column, known)


def _check_column(name: str, column: str, known: list[str]) -> None:
    if column not in known:
        hint = suggestion(column, filter(None, known))
        raise InputError(
            f"{name}: `combine_by` names {column!r}, which is no column of the annotation. {hint} "
            "It may stand in the matrix's file or in a `features` table; `feature` is the ids."
        )


@dataclass(frozen=True)
class Combination:
    column: str
    members: csr_array  # combined features x rows of the matrix
    features: pl.DataFrame  # the combined features' ids and annotation
    untested: Array  # their codes
    member_ids: pl.Series  # in the order of `members.indices`
    unassigned: int  # rows that have no value in the column

    @property
    def account(self) -> dict[str, Any]:
        sizes = np.diff(self.members.indptr)
        return {
            "by": self.column,
            "rows": int(sizes.sum()),
            "features": len(sizes),
            "single": int(np.count_nonzero(sizes == 1)),
            "largest": int(sizes.max()),
            "unassigned": self.unassigned,
        }

    def add_up(self, raw: Raw) -> Raw:
        return self._combined(raw, lambda rows, local: local @ take(raw.rows, rows))

    def summarise(self, raw: Raw) -> Raw:
        return self._combined(raw, lambda rows, local: polish(take(raw.rows, rows), local))

    def pool(self, raw: Raw, reads: Store | None) -> tuple[Raw, Store | None]:
        """Fractions count by their reads. None is an outlier: few reads often give 0 or 1."""

        def fractions(rows: Array, local: csr_array) -> Array:
            weights = 1.0 if reads is None else take(reads, rows)
            return polish(take(raw.rows, rows), local, weights).clip(0, 1)

        pooled = self._combined(raw, fractions)
        if reads is None:
            return pooled, None
        depth = self.add_up(replace(raw, rows=reads)).rows
        for span in self._spans(raw):
            depth[span] = np.where(np.isnan(pooled.rows[span]), 0, depth[span])
        return pooled, depth

    def controls(self, listed: list[str] | str) -> Array:
        """Those that are listed themselves, or all of whose members are."""
        ids = self.features["feature"]
        own, rows = np.split(find_controls(listed, pl.concat([ids, self.member_ids])), [len(ids)])
        marked = own | np.logical_and.reduceat(rows, self.members.indptr[:-1])
        if not marked.any():
            raise InputError(
                f"controls: no value of {self.column!r} has only controls as its rows. List the "
                f"combined features themselves, such as {listing(ids[:3])}."
            )
        return marked

    def _combined(self, raw: Raw, reduce: Callable[[Array, csr_array], Array]) -> Raw:
        """`reduce` gets some groups' row numbers, and which of those each group has."""
        shape = len(self.features), len(raw.samples)
        store: Store
        if isinstance(raw.rows, FileRows):
            store = FileRows(raw.rows.path, shape, os.path.getsize(raw.rows.path))
        else:
            store = np.empty(shape)

        def write(span: slice) -> None:
            part = self.members[span]
            store[span] = reduce(
                part.indices, csr_array((part.data, np.arange(part.nnz), part.indptr))
            )

        list(each(write, self._spans(raw)))
        ids = self.features["feature"]
        return replace(raw, rows=store, feature=ids.item, untested=self.untested.copy())

    def _spans(self, raw: Raw) -> list[slice]:
        """Runs of groups whose members fill about a block."""
        blocks = self.members.indptr[:-1] // block_rows(len(raw.samples))
        edges = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(blocks)]
        return [slice(*pair) for pair in pairwise(edges)]


def combine(
    raw: Raw,
    reads: Store | None,
    features: pl.DataFrame,
    rows: Array | slice,
    options: Options,
    rescale: Callable[[Raw], None],
) -> tuple[Raw, Store | None, Combination]:
    """Combine these `rows`, which `features` describes, and `rescale` before or after that."""
    column, rows = str(options.combine_by), np.arange(len(raw.untested))[rows]
    _check_column(raw.name, column, features.columns)
    # A peptide's protein may be all that shows it to be a decoy.
    marked = features[column].cast(pl.String).str.contains(CONTAMINANT).fill_null(False)
    raw.untested[rows[marked.to_numpy()]] = Untested.contaminant_or_decoy
    if options.values != "counts":
        rescale(raw)
    found = _find_groups(raw, features, rows, column)
    if options.values == "counts":  # the filter must judge the sums
        rescale(raw := found.add_up(raw))
    elif options.values == "proportion":
        raw, reads = found.pool(raw, reads)
    else:
        raw = found.summarise(raw)
    return raw, reads, found


def _find_groups(raw: Raw, features: pl.DataFrame, rows: Array, column: str) -> Combination:
    """The groups, in order of appearance."""
    names = _names(features[column])
    ids = names.drop_nulls().unique(maintain_order=True)
    if ids.is_empty():
        raise InputError(f"{raw.name}: no feature has a value in {column!r}, for `combine_by`.")
    named = np.flatnonzero(names.is_not_null().to_numpy())
    groups = names.drop_nulls().cast(pl.Enum(ids)).to_physical().to_numpy().astype(int)
    places = rows[named]

    # An untested row takes no part, unless its group has no others: then that is untested too.
    untested = np.full(len(ids), max(Untested), "u1")
    np.minimum.at(untested, groups, raw.untested[places])
    used = np.flatnonzero((raw.untested[places] == 0) | (untested[groups] > 0))
    used = used[np.argsort(groups[used], kind="stable")]
    sizes = np.bincount(groups[used])
    if sizes.max() > MOST_MEMBERS:
        raise InputError(
            f"{raw.name}: {sizes.max():,} features have the value {ids[int(sizes.argmax())]!r} in "
            f"{column!r}, and `combine_by` takes at most {MOST_MEMBERS:,}. If it means that none "
            "is known, leave those cells empty. If not, name a finer column."
        )
    shape = len(ids), len(raw.untested)
    members = membership(groups[used], places[used], np.ones(len(used)), shape)
    known = features[named[used]]
    shared = _shared(known.drop("feature", column, strict=False), groups[used], sizes)
    table = pl.DataFrame({"feature": ids, "members": sizes, column: ids} | shared)
    return Combination(column, members, table, untested, known["feature"], names.null_count())


def _names(values: pl.Series) -> pl.Series:
    """Each row's group. `P1;P2` is one of its own, and the same as `P2;P1` or `P1;P1;P2`."""
    if values.dtype.is_float() and (values % 1 == 0).all():  # pandas' integers, if any is missing
        values = values.cast(pl.Int64)
    given, part = composed(values), pl.element().str.strip_chars()
    parts = pl.col("given").str.replace_all("///", ";", literal=True).str.split(";")
    parts = parts.list.eval(part.filter(~part.is_in(UNNAMED))).list.unique(maintain_order=True)
    spellings = (
        pl.DataFrame({"given": given.drop_nulls().unique()})
        .with_columns(name=parts.list.join(";"), key=parts.list.sort().list.join(";"))
        .filter(pl.col("key") != "")
        .with_columns(pl.col("name").min().over("key"))
    )
    rows = pl.DataFrame({"given": given})
    return rows.join(spellings, "given", "left", maintain_order="left")["name"]


def _shared(known: pl.DataFrame, groups: Array, sizes: Array) -> dict[str, pl.Series]:
    """The annotation on which a group's members agree, in the columns where most groups' do."""
    shared, value = {}, pl.col("value")
    for column in known:
        filled = column.replace("", None) if column.dtype == pl.String else column
        found = (
            pl.DataFrame({"group": groups, "value": filled})
            .group_by("group", maintain_order=True)
            .agg(low=value.min(), high=value.max())
        )
        differ = found["low"].ne_missing(found["high"])
        if 2 * differ.sum() <= np.count_nonzero(sizes > 1):
            name = "members_annotation" if column.name == "members" else column.name
            shared[name] = found["low"].set(differ, None)
    return shared
