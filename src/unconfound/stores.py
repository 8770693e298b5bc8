"""Matrices kept in files, and views that rearrange a matrix without copying it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unconfound.blocks import Array, Rows


@dataclass(frozen=True)
class FileRows:
    """Float64 rows in a raw file. They are read, not mapped, so they leave memory again."""

    path: str
    shape: tuple[int, int]
    offset: int = 0

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(self.shape[0])
        width = self.shape[1]
        cells = np.fromfile(
            self.path, count=(stop - start) * width, offset=self.offset + start * width * 8
        )
        return cells.reshape(stop - start, width)

    def __setitem__(self, span: slice, block: Array) -> None:
        with open(self.path, "r+b") as file:
            file.seek(self.offset + span.start * self.shape[1] * 8)
            file.write(np.ascontiguousarray(block, dtype=float).data)


Store = FileRows | Array


def allocate(shape: tuple[int, int], path: str | None) -> Store:
    """Make room for a matrix: in a file, or in memory if there is no path."""
    if path is None:
        return np.empty(shape)
    Path(path).write_bytes(b"")
    return FileRows(path, shape)


@dataclass(frozen=True)
class Stacked:
    """Matrices on top of each other."""

    parts: Sequence[Rows]

    @property
    def shape(self) -> tuple[int, int]:
        return sum(part.shape[0] for part in self.parts), self.parts[0].shape[1]

    def __getitem__(self, span: slice) -> Array:
        pieces, start = [], 0
        for part in self.parts:
            stop = start + part.shape[0]
            if span.start < stop and start < span.stop:
                pieces.append(part[max(span.start - start, 0) : span.stop - start])
            start = stop
        return np.concatenate(pieces or [self.parts[0][0:0]])


@dataclass(frozen=True)
class Without:
    """A matrix less a few of its rows."""

    rows: Rows
    kept: Array  # ascending row numbers

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.kept), self.rows.shape[1]

    def __getitem__(self, span: slice) -> Array:
        kept = self.kept[span]
        return self.rows[kept[0] : kept[-1] + 1][kept - kept[0]] if len(kept) else self.rows[0:0]


@dataclass(frozen=True)
class Leading:
    """The first columns of a matrix."""

    rows: Rows
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.shape[0], self.width

    def __getitem__(self, span: slice) -> Array:
        return self.rows[span][:, : self.width]


@dataclass(frozen=True)
class Product:
    """A matrix times a small one."""

    rows: Rows
    right: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.shape[0], self.right.shape[1]

    def __getitem__(self, span: slice) -> Array:
        # A narrow product is asked for in tall blocks, which must not be read all at once.
        step = max(2**18 // len(self.right), 1)
        starts = range(span.start, span.stop, step) or [span.start]
        pieces = [self.rows[at : min(at + step, span.stop)] @ self.right for at in starts]
        return np.concatenate(pieces)


@dataclass(frozen=True)
class GroupMeans:
    """The mean of each group of columns, over the values that are there."""

    rows: Rows
    groups: Array  # each column's group, from 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.shape[0], int(self.groups.max()) + 1

    def __getitem__(self, span: slice) -> Array:
        order = np.argsort(self.groups, kind="stable")
        starts = np.flatnonzero(np.diff(self.groups[order], prepend=-1))
        block = self.rows[span][:, order]
        seen = ~np.isnan(block)
        sums = np.add.reduceat(np.where(seen, block, 0), starts, axis=1)
        with np.errstate(invalid="ignore"):
            return sums / np.add.reduceat(seen, starts, axis=1, dtype=float)
