"""A matrix from one file for each sample. Each is spilled as a column, so few are in memory."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from math import prod

import numpy as np
import polars as pl

from unconfound.config.settings import StudySettings
from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import PER_SAMPLE, STRANDS, SUMMARY_ROW
from unconfound.ingest.limits import check_size
from unconfound.ingest.readers.matrix import Matrix
from unconfound.ingest.readers.pattern import match_files, path_of
from unconfound.ingest.readers.sheet import Sheet
from unconfound.ingest.readers.table import Table
from unconfound.ingest.readers.tools import SampleFile, read_file
from unconfound.matrix.blocks import LARGEST_BLOCK_CELLS, Array, Rows, announced
from unconfound.matrix.stores import FileRows, Store, allocate, keep, scratch

# The share of the reads that are on the gene's own strand.
FORWARD_SHARE = {"unstranded": (0.4, 0.6), "forward": (0.8, 1.0), "reverse": (0.0, 0.2)}
POSITION_BITS = 40  # a site is one number: its chromosome's, then its position


class PerSample(Matrix):
    reads: Store | None = None  # the coverage, once it is loaded, if the files hold it

    def __init__(self, settings: StudySettings, sheet: Sheet) -> None:
        self.settings, self.table, self.notes = settings, Table(), []
        self.table.name = settings.matrix
        self.match = match_files(settings.matrix, sheet, settings.sample_id)
        self.samples = list(self.match.rows)

    def load(self, places: list[int], path: str | None, most: float) -> tuple[Store, pl.DataFrame]:
        files = self._files([self.match.candidates[place] for place in places])
        first = next(files)
        check_size(self.table.name, len(first.ids), len(places))
        self.notes.append(f"{len(places):,} files were read as {first.tool}'s.")
        join = self._join_sites if first.tool == "Bismark" else self._join_features
        with scratch(path) as spill:
            return join(first, chain([first], files), path, spill)

    def _files(self, samples: list[str]) -> Iterator[SampleFile]:
        paths = [path_of(self.settings.matrix, sample) for sample in samples]
        if absent := [path for path in paths if not os.path.isfile(path)]:
            raise InputError(
                f"{self.table.name}: there is no file {listing(absent)}. The ids are from the "
                f"sheet's column {self.match.id_column!r}. Add the files, leave those samples out "
                "with `filter`, or name another column as `sample_id`."
            )
        first = None
        for path in announced(paths, lambda done: f"{done:,} of {len(paths):,} files read"):
            file = read_file(path, self.settings.decimal)
            if file.layout != (first := first or file.layout):
                raise InputError(
                    f"{path}: this is laid out as {file.tool}'s {listing(file.layout.columns)}, "
                    f"but {paths[0]} as {PER_SAMPLE[first]}'s {listing(first.columns)}. Make all "
                    "files in the same way."
                )
            yield file

    def _join_features(
        self, first: SampleFile, files: Iterable[SampleFile], path: str | None, spill: str | None
    ) -> tuple[Store, pl.DataFrame]:
        columns: list[Rows] = []
        strand: str | None = None
        for file in files:
            column = 0
            if self.settings.values == "counts" and not (
                file.layout.headed or self.settings.decimal
            ):
                _check_points(file)
            if file.tool == "STAR":
                share = _forward_share(file)
                strand = self.settings.strand or _evident_strand(file.path, share, strand)
                column = STRANDS.index(strand)
            columns.append(keep(file.values[_rows_like(first, file), column], spill))
        if first.tool == "STAR":
            why = "as `strand` says" if self.settings.strand else "as every file is clearly so"
            self.notes.append(f"The counts are the {strand} ones, {why}.")
        store = allocate((len(first.ids), len(columns)), path)
        return _side_by_side(columns, store), pl.DataFrame({"feature": first.ids})

    def _join_sites(
        self, first: SampleFile, files: Iterable[SampleFile], path: str | None, spill: str | None
    ) -> tuple[Store, pl.DataFrame]:
        """The features are the sites that any file has."""
        if self.settings.values != "proportion" or self.settings.coverage:
            raise InputError(
                f"{self.table.name}: Bismark's files hold methylated reads and their coverage. "
                "Set `values: proportion`, with no `coverage`."
            )
        codes: dict[str, int] = {}
        sites, held = np.empty(0, np.int64), []
        for file in files:
            _check_sites(first, file, codes)
            for name in file.ids.unique(maintain_order=True):
                codes.setdefault(name, len(codes))
            own = file.ids.replace_strict(codes, return_dtype=pl.Int64).to_numpy() << POSITION_BITS
            own += file.values[:, 0].astype(np.int64)
            order = np.argsort(own, kind="stable")
            own = own[order]
            for row in order[:-1][np.diff(own) == 0].tolist():
                raise InputError(f"{_site(file, row)} is repeated. Give each site one row.")
            merged = np.sort(np.concatenate([sites, own]), kind="stable")
            sites = merged[np.append(True, np.diff(merged) > 0)]
            held.append((keep(own, spill), keep(file.values[order, 3:].astype("u4"), spill)))

        check_size(self.table.name, len(sites), len(held))
        shape = len(sites), len(held)
        store = allocate(shape, path)
        self.reads = np.empty(shape) if path is None else FileRows(path, shape, 8 * prod(shape))
        _fill_sites(sites, held, store, self.reads)
        chromosome = pl.Series("chr", list(codes)).gather(sites >> POSITION_BITS)
        position = pl.Series("pos", sites % 2**POSITION_BITS).cast(pl.String)
        ids = (chromosome + ":" + position).alias("feature")
        return store, pl.DataFrame([ids, chromosome, position])


def _rows_like(first: SampleFile, file: SampleFile) -> Array | slice:
    """Where a file has each of the first file's features."""
    if file.ids.equals(first.ids):
        return slice(None)
    for one, other in (first, file), (file, first):
        if len(lacking := one.ids.filter(~one.ids.is_in(other.ids.implode()))):
            raise InputError(
                f"{other.path}: the features {listing(lacking)} of {one.path} are not in this "
                "file. Check that it is whole, and that both were made with the same annotation."
            )
        if len(twice := one.ids.filter(one.ids.is_duplicated()).unique(maintain_order=True)):
            raise InputError(
                f"{one.path}: the features {listing(twice)} are repeated, and {other.path} has "
                "other rows. Give each feature its own id, or all files the same rows."
            )
    return first.ids.replace_strict(file.ids, np.arange(len(file.ids))).to_numpy()


def _check_points(file: SampleFile) -> None:
    """A spreadsheet may write the count 1941 as 1.941, and then no count seems to reach 1000."""
    if np.any(file.values >= 1000):
        return
    parts = file.values[file.values % 1 > 0]
    if len(parts) and parts.min() > 1 and np.array_equal(parts, parts.round(3)):
        raise InputError(
            f"{file.path}: in the count {parts[0]:.3f}, the '.' could mark decimals or thousands. "
            'Set `decimal: "."` or `decimal: ","`.'
        )


def _forward_share(file: SampleFile) -> float:
    tallies = file.ids.str.contains(SUMMARY_ROW).to_numpy()
    if not tallies.any():
        raise InputError(
            f"{file.path}: this has three columns of numbers, but not STAR's rows such as "
            "N_unmapped. Give STAR's own files, or files of two columns: the feature and its value."
        )
    _, forward, reverse = np.nansum(file.values[~tallies], axis=0)
    return float(forward / max(forward + reverse, 1))


def _evident_strand(path: str, share: float, earlier: str | None) -> str:
    for strand, (low, high) in FORWARD_SHARE.items():
        if low <= share <= high and earlier in (None, strand):
            return strand
    others = f", though the files before it look {earlier}" if earlier else ""
    raise InputError(
        f"{path}: {share:.0%} of the counted reads are on the forward strand{others}, so it is "
        "not clear which of STAR's columns to take. Set `strand: unstranded`, `strand: forward` "
        "or `strand: reverse`, as the library kit says."
    )


def _site(file: SampleFile, row: int) -> str:
    return f"{file.path}: the site {file.ids[row]}:{file.values[row, 0]:.0f}"


def _check_sites(first: SampleFile, file: SampleFile, chromosomes: dict[str, int]) -> None:
    start, end, percent, methylated, unmethylated = file.values.T
    whole = [
        (column >= 0) & (column == np.floor(column)) for column in (start, methylated, unmethylated)
    ]
    reads = methylated + unmethylated
    agree = ~(np.abs(percent * reads - 100 * methylated) > reads)
    for row in np.flatnonzero(~np.all([*whole, agree], axis=0)).tolist():
        raise InputError(
            f"{_site(file, row)} has {listing(f'{v:g}' for v in file.values[row, 2:])}, which are "
            "not a percentage, its methylated reads and its unmethylated reads. Give Bismark's "
            "own coverage files."
        )
    if chromosomes and not file.ids.is_in(list(chromosomes)).any():
        raise InputError(
            f"{file.path}: its chromosomes, such as {file.ids[0]!r}, are not among "
            f"{listing(chromosomes)} of the files before it. Use the same genome for all."
        )
    if end[0] - start[0] != first.values[0, 1] - first.values[0, 0]:
        raise InputError(
            f"{file.path}: its sites are not as wide as those of {first.path}. Make all files "
            "with the same choice of --zero_based and --merge_CpG."
        )


def _tall_spans(store: Store) -> list[slice]:
    """Each span takes a read of every column, so they are larger than the usual blocks."""
    size = max(LARGEST_BLOCK_CELLS // store.shape[1], 1)
    return [slice(at, min(at + size, store.shape[0])) for at in range(0, store.shape[0], size)]


def _side_by_side(columns: list[Rows], store: Store) -> Store:
    for span in _tall_spans(store):
        store[span] = np.array([column[span] for column in columns]).T
    return store


def _fill_sites(sites: Array, held: list[tuple[Rows, Rows]], store: Store, reads: Store) -> None:
    """`held` has each sample's sorted sites, and their methylated and unmethylated reads."""
    spans = _tall_spans(store)
    starts = [*(sites[span.start] for span in spans), sites[-1] + 1]
    cuts = [np.searchsorted(own[:], starts) for own, _ in held]
    for i, span in enumerate(spans):
        methylated, total = np.zeros((2, len(held), span.stop - span.start))
        for column, ((own, counts), cut) in enumerate(zip(held, cuts)):
            part = slice(cut[i], cut[i + 1])
            rows, found = np.searchsorted(sites[span], own[part]), counts[part]
            methylated[column, rows], total[column, rows] = found[:, 0], found[:, 0] + found[:, 1]
        store[span], reads[span] = (methylated / np.where(total > 0, total, np.nan)).T, total.T
