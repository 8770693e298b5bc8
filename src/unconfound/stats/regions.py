"""Cut sites into clusters, and clusters into the windows that are tested."""

from dataclasses import dataclass

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.distributions import cauchy_score, cauchy_tail

LARGEST_GAP = 500  # base pairs, between neighbours in a cluster
LARGEST_CLUSTER = 128  # sites; a longer run is cut evenly, as each cluster gives one region
WIDTHS = (2, 4, 8, 16, 32)
CLEAR = 2  # a site with this z score extends a region, however strong the region is


@dataclass(frozen=True)
class Windows:
    """Runs of neighbouring sites, in the order of their clusters."""

    firsts: Array  # of the clusters, in the sorted sites
    lengths: Array
    start: Array  # of the windows, likewise
    size: Array
    cluster: Array  # from 0
    weight: Array  # in its cluster: each width has an equal part

    @classmethod
    def of(cls, chromosome: Array, position: Array) -> "Windows":
        """Each width tiles a cluster with half overlaps, up to the first that covers it whole."""
        breaks = (np.diff(position) > LARGEST_GAP) | (chromosome[1:] != chromosome[:-1])
        firsts = np.flatnonzero(np.r_[True, breaks])
        lengths = np.diff(firsts, append=len(position))
        pieces = -(-lengths // LARGEST_CLUSTER)
        run, rank = counted(pieces)
        firsts = firsts[run] + lengths[run] * rank // np.maximum(pieces[run], 1)
        lengths = np.diff(firsts, append=len(position))
        firsts, lengths = firsts[lengths > 1], lengths[lengths > 1]

        found, widths = [], np.sum([lengths > width // 2 for width in WIDTHS], axis=0)
        for width in WIDTHS:
            size, step = np.minimum(width, lengths), width // 2
            counts = (1 - (size - lengths) // step) * (lengths > step)
            own, rank = counted(counts)
            start = firsts[own] + np.minimum(rank * step, (lengths - size)[own])
            found.append((start, size[own], own, 1 / (counts * widths)[own]))
        columns = [np.concatenate(column) for column in zip(*found)]
        order = np.argsort(columns[2], kind="stable")
        return cls(firsts, lengths, *(column[order] for column in columns))

    def best(self, p_value: Array) -> tuple[Array, Array]:
        """Each cluster's clearest window, and a p-value that allows for that choice."""
        weight = self.weight * ~np.isnan(p_value)
        score = np.bincount(self.cluster, weight * np.nan_to_num(cauchy_score(p_value)))
        whole = np.bincount(self.cluster, weight)
        best = _largest(-np.nan_to_num(p_value, nan=2), np.bincount(self.cluster))
        return best, cauchy_tail(score / np.where(whole > 0, whole, np.nan))

    def bounds(self, best: Array, z: Array) -> tuple[Array, Array]:
        """The start and size of the run that is shifted as each `best` window is.

        That is the likeliest run of sites, around the window's clearest pair, if each counts for
        its `z` score less half the window's. It may be shorter than the window, or longer.
        """
        start, size = self.start[best], self.size[best]
        running = np.r_[0, np.cumsum(z)]
        mean = (running[start + size] - running[start]) / size
        own, rank = counted(self.lengths)
        gain = np.zeros(len(z))
        sites = self.firsts[own] + rank
        gain[sites] = z[sites] * np.sign(mean)[own] - np.minimum(np.abs(mean) / 2, CLEAR)[own]
        running = np.r_[0, np.cumsum(gain)]

        def peak(values: Array, first: Array, counts: Array) -> Array:
            own, rank = counted(counts)
            places = first[own] + rank
            return places[_largest(values[places], counts)]

        pair = peak(gain[:-1] + gain[1:], start, size - 1)
        left = peak(-running, self.firsts, pair - self.firsts + 1)
        right = peak(running, pair + 2, self.firsts + self.lengths - pair - 1)
        return left, right - left


def _largest(values: Array, counts: Array) -> Array:
    """The place of the largest value in each run of that many."""
    firsts = np.cumsum(counts) - counts
    places = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, firsts), counts))
    return places[np.searchsorted(places, firsts)]


def counted(counts: Array) -> tuple[Array, Array]:
    """Repeat each place by its count, and number the repeats."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
