"""Groups of features, each as one more row: gene sets, windows of sites, a protein's peptides."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from unconfound.matrix.blocks import Array, Rows, block_rows
from unconfound.matrix.stores import Selected


def membership(
    groups: ArrayLike, rows: ArrayLike, weights: ArrayLike, shape: tuple[int, int]
) -> csr_array:
    """Groups x features, from one entry for each member."""
    return csr_array((np.asarray(weights), (np.asarray(groups), np.asarray(rows))), shape=shape)


@dataclass(frozen=True)
class GroupRows:
    """The weighted mean of each group's rows. Groups may overlap, and lie anywhere in the matrix.

    A sample's value is taken over the members that it has, each less its own level, so that a gap
    in a high or a low member does not move it.
    """

    rows: Rows
    members: csr_array  # groups x features: the weights

    @property
    def shape(self) -> tuple[int, int]:
        return self.members.shape[0], self.rows.shape[1]

    def __getitem__(self, span: slice) -> Array:
        members, n = self.members[span], self.shape[1]
        wanted, places = np.unique(members.indices, return_inverse=True)
        local = csr_array(
            (members.data, places, members.indptr), (len(members.indptr) - 1, len(wanted))
        )
        sums, absent = np.zeros((2, local.shape[0], n))
        level, whole = np.zeros(local.shape[0]), local.sum(axis=1)[:, None]
        step, chosen = 4 * block_rows(n), Selected(self.rows, wanted)
        for start in range(0, len(wanted), step):
            block, part = chosen[start : start + step], local[:, start : start + step]
            levels = block.mean(axis=1)
            if (gaps := np.isnan(block)).any():
                levels = np.nansum(block, axis=1) / np.maximum(n - gaps.sum(axis=1), 1)
                block = np.where(gaps, levels[:, None], block)
                absent += part @ gaps
            sums += part @ block
            level += part @ levels
        present = np.where(whole - absent > 1e-9 * whole, whole - absent, np.nan)
        return (sums - level[:, None]) / present + level[:, None] / whole
