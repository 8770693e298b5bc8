"""A term's results in brief: its top features, and thinned points for its plots."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from unconfound.ingest.conventions import SYMBOL
from unconfound.matrix.blocks import Array
from unconfound.results.columns import Associations
from unconfound.results.conclusion import StudyResult
from unconfound.results.features import coordinates, named, pick

MOST_PLOTTED, TOP, TOP_UNPLOTTED = 6, 500, 25
GRID = 160  # a plot keeps one point of each cell of a grid this fine
BINS = 40
MOST_ANNOTATION, LONGEST_TEXT, MOST_CHROMOSOMES = 3, 60, 40
RUN = 2**19


@dataclass(frozen=True)
class Points:
    x: Array
    y: Array
    hit: Array


@dataclass(frozen=True)
class Distribution:
    expected: Array
    observed: Array
    histogram: Array


@dataclass(frozen=True)
class Overview:
    rows: Array  # of the top features, best first
    labels: list[str]
    text: dict[str, list[str]]
    numbers: dict[str, Array]
    presence: list[tuple[str, float, float]]  # the clearest hits of that test: label, effect, FDR
    p_values: dict[str, Distribution] = field(default_factory=dict)
    points: dict[str, Points] = field(default_factory=dict)  # by plot
    chromosomes: dict[str, float] = field(default_factory=dict)  # where each one ends


def overviews(result: StudyResult, features: pl.LazyFrame) -> dict[str, Overview]:
    places, chromosomes = _genome(features) or (None, {})
    found, level = {}, result.summary["settings"]["fdr"]
    for number, (name, term) in enumerate(result.terms.items()):
        found[name] = _top(term, features, level, TOP if number < MOST_PLOTTED else TOP_UNPLOTTED)
        if number >= MOST_PLOTTED or not len(found[name].rows):
            continue
        both = {"unadjusted": term.p_unadjusted, "adjusted": term.p_value}
        p_values, points = {key: _distribution(p[:]) for key, p in both.items()}, {}
        height, hit = _height(term.p_value[:]), term.fdr[:] <= level
        if not result.summary["terms"][name]["joint"]:
            points["volcano"] = _thin(term.effect[:], height, hit)
            points["effects"] = _thin(term.effect_unadjusted[:], term.effect[:], hit)
        if places is not None:
            points["manhattan"] = _thin(places, height, hit, width=4 * GRID)
        found[name] = replace(
            found[name], p_values=p_values, points=points, chromosomes=chromosomes
        )
    return found


def _top(term: Associations, features: pl.LazyFrame, level: float, most: int) -> Overview:
    p = term.p_value[:]
    count = min(most, int(np.isfinite(p).sum()))
    top = np.flatnonzero(p <= np.partition(p, count - 1)[count - 1])
    top = top[np.argsort(p[top], kind="stable")][:count]
    known = pick(features, top)
    names = sorted(known.columns[1:], key=lambda name: not SYMBOL.fullmatch(name))
    text = known.select(
        known[c].cast(pl.String).str.head(LONGEST_TEXT)
        for c in ["feature", *names[:MOST_ANNOTATION]]
    )
    numbers = {name: column[:][top] for name, column in term.present().items()}
    numbers = {name: column for name, column in numbers.items() if np.isfinite(column).any()}
    presence = []
    if term.effect_presence is not None and term.fdr_presence is not None:
        effect, fdr = term.effect_presence[:], term.fdr_presence[:]
        best = np.argsort(fdr, kind="stable")[: min(np.count_nonzero(fdr <= level), most)]
        presence = list(zip(labels(pick(features, best)), effect[best], fdr[best]))
    return Overview(top, labels(known), text.to_dict(as_series=False), numbers, presence)


def labels(features: pl.DataFrame) -> list[str]:
    """Each feature's id, after its gene symbol if the annotation has one."""
    column = named(features.columns, SYMBOL) or "feature"
    return [
        (f"{symbol[:20]} ({id_})" if symbol and symbol not in (id_, "NA") else id_)[:LONGEST_TEXT]
        for id_, symbol in zip(features["feature"], features[column])
    ]


def _height(p: Array) -> Array:
    return -np.log10(floored := np.maximum(p, 1e-300), out=floored).astype(np.float32)


def _distribution(p: Array) -> Distribution:
    p = np.sort(p)[: np.count_nonzero(~np.isnan(p))]
    ranks = np.unique(np.geomspace(1, len(p), 600).round().astype(int))
    edges = np.searchsorted(p, np.arange(1, BINS) / BINS)
    return Distribution(
        _height(ranks / (len(p) + 1)), _height(p[ranks - 1]), np.diff([0, *edges, len(p)])
    )


def _thin(x: Array, y: Array, hit: Array, width: int = GRID) -> Points:
    """Points that fall on top of each other look the same as one of them."""

    def place(values: Array, rows: Array, low: float, high: float, size: int) -> Array:
        return ((values[rows] - low) / (high - low or 1) * (size - 1)).astype(int)

    ranges = [(np.fmin.reduce(values), np.fmax.reduce(values)) for values in (x, y)]
    cells = np.full((2, width, GRID), -1)
    for start in range(0, len(x), RUN):
        rows = start + np.flatnonzero(np.isfinite(x[start : start + RUN] + y[start : start + RUN]))
        across, up = place(x, rows, *ranges[0], width), place(y, rows, *ranges[1], GRID)
        cells[hit[rows].astype(int), across, up] = rows
    rows = cells[cells >= 0]
    return Points(x[rows], y[rows], hit[rows])


def _genome(features: pl.LazyFrame) -> tuple[Array, dict[str, float]] | None:
    """Each feature's place along the chromosomes laid end to end, and their names and ends."""
    if (known := coordinates(features)) is None:
        return None
    name, at = (
        pl.col("chr").str.strip_prefix("chr").alias("name"),
        pl.col("pos").cast(float).alias("at"),
    )
    lengths = known.select(name, at).drop_nulls().group_by("name").agg(pl.max("at"), pl.len())
    lengths = lengths.sort("len", "name", descending=True).head(MOST_CHROMOSOMES)
    number = pl.col("name").cast(pl.Int64, strict=False)
    found = lengths.sort(number, "name", nulls_last=True).collect(engine="streaming")
    if found.is_empty():
        return None
    ends = found["at"].cum_sum()
    start = name.replace_strict(found["name"], ends - found["at"], default=None)
    places = known.select(start + at).collect(engine="streaming").to_series().to_numpy()
    return places, dict(zip(found["name"], ends))
