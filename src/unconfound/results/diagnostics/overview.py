"""A term's results in brief: its top features, and thinned points for its plots."""

import re
from typing import Any

import numpy as np
import polars as pl

from unconfound.matrix.blocks import Array
from unconfound.results.diagnostics import compact
from unconfound.ingest.conventions import CHROMOSOME, POSITION, SYMBOL
from unconfound.results.summary import TermResult
from unconfound.results.tsv import pick

TOP, TOP_UNPLOTTED = 500, 25
SHOWN = ["effect", "effect_beta", "se", "p_value", "fdr", "n", "effect_unadjusted", "p_unadjusted"]
GRID = 160  # a plot keeps one point of each cell of a grid this fine
BINS = 40
MOST_ANNOTATION, LONGEST_TEXT, MOST_CHROMOSOMES = 3, 60, 40
RUN = 2**19


def overview(
    result: TermResult, features: pl.LazyFrame, level: float, plotted: bool
) -> dict[str, Any]:
    p, effect = result.tests.p_value, result.tests.effect
    count = min(TOP if plotted else TOP_UNPLOTTED, int(np.isfinite(p).sum()))
    top = np.flatnonzero(p <= np.partition(p, count - 1)[count - 1])
    top = top[np.argsort(p[top], kind="stable")][:count]
    known, columns = pick(features, top), result.columns(top)
    text = sorted(known.columns[1:], key=lambda name: not SYMBOL.fullmatch(name))
    found: dict[str, Any] = {
        "rows": top.tolist(),
        "labels": labels(known),
        "text": {
            name: known[name].str.head(LONGEST_TEXT).to_list()
            for name in ["feature", *text[:MOST_ANNOTATION]]
        },
        "numbers": {name: compact(columns[name]) for name in SHOWN if name in columns},
    }
    if not (plotted and count):
        return found
    found["adjusted"], found["unadjusted"] = map(_distribution, (p, result.plain_p))
    height, hit = _height(p), result.fdr <= level
    if not result.tests.hypothesis.joint:
        found["volcano"] = _thin(effect, height, hit)
        found["effects"] = _thin(result.plain_effect, effect, hit)
    if genome := _genome(features):
        found["manhattan"] = _thin(genome[0], height, hit, width=4 * GRID) | genome[1]
    return found


def labels(features: pl.DataFrame) -> list[str]:
    """Each feature's id, after its gene symbol if the annotation has one."""
    column = _named(features.columns, SYMBOL) or "feature"
    return [
        (f"{symbol[:20]} ({id_})" if symbol and symbol not in (id_, "NA") else id_)[:LONGEST_TEXT]
        for id_, symbol in zip(features["feature"], features[column])
    ]


def _height(p: Array) -> Array:
    return -np.log10(floored := np.maximum(p, 1e-300), out=floored).astype(np.float32)


def _distribution(p: Array) -> dict[str, Any]:
    p = np.sort(p)[: np.count_nonzero(~np.isnan(p))]
    ranks = np.unique(np.geomspace(1, len(p), 600).round().astype(int))
    edges = np.searchsorted(p, np.arange(1, BINS) / BINS)
    return {
        "expected": compact(_height(ranks / (len(p) + 1))),
        "observed": compact(_height(p[ranks - 1])),
        "histogram": np.diff([0, *edges, len(p)]).tolist(),
    }


def _thin(x: Array, y: Array, hit: Array, width: int = GRID) -> dict[str, Any]:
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
    return {"x": compact(x[rows]), "y": compact(y[rows]), "hit": hit[rows].astype(int).tolist()}


def _named(columns: list[str], pattern: re.Pattern[str]) -> str | None:
    return next(filter(pattern.fullmatch, columns), None)


def _genome(features: pl.LazyFrame) -> tuple[Array, dict[str, Any]] | None:
    """Each feature's place along the chromosomes laid end to end, and their names and ends."""
    columns = features.collect_schema().names()
    chromosome, position = _named(columns, CHROMOSOME), _named(columns, POSITION)
    if chromosome is None or position is None:
        return None
    # featureCounts lists one value per exon, and a minus sign marks the reverse strand.
    name = pl.col(chromosome).str.extract(r"^(?:chr)?([^;]+)").replace("NA", None).alias("name")
    at = pl.col(position).str.extract(r"^-?([^;]+)").str.replace_all(r"[,\s]", "")
    at = at.cast(pl.Float64, strict=False).fill_nan(None).alias("at")
    lengths = features.select(name, at).drop_nulls().group_by("name").agg(pl.max("at"), pl.len())
    lengths = lengths.sort("len", "name", descending=True).head(MOST_CHROMOSOMES)
    number = pl.col("name").cast(pl.Int64, strict=False)
    found = lengths.sort(number, "name", nulls_last=True).collect(engine="streaming")
    if found.is_empty():
        return None
    ends = found["at"].cum_sum()
    start = name.replace_strict(found["name"], ends - found["at"], default=None)
    places = features.select(start + at).collect(engine="streaming").to_series().to_numpy()
    return places, {"names": found["name"].to_list(), "ends": ends.to_list()}
