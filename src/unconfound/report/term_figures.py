"""Figures about one tested term."""

from pathlib import Path
from typing import Any

import numpy as np

from unconfound.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    drawing,
    log_scale,
    short,
    whole_ticks,
)
from unconfound.results.diagnostics.groups import Profile
from unconfound.results.diagnostics.overview import Overview, Points
from unconfound.results.diagnostics.sensitivity import Run


def sensitivity(path: Path, runs: list[Run], k: int, labels: list[str], joint: bool) -> None:
    ks = [run.k for run in runs]
    with drawing(path, 2.3) as figure:
        hits, inflation, top = figure.subplots(1, 3)
        counts = [run.hits for run in runs]
        hits.plot(ks, counts, "o-", c=BLUE)
        hits.set(ylabel="hits", ylim=(0, 1.3 * max(*counts, 2)))
        if max(counts) > 30 * max(min(counts), 1):
            log_scale(hits, symmetric=True)
        inflation.plot(ks, np.array([run.inflation for run in runs], float), "o-", c=BLUE)
        inflation.axhline(1, c=GREY, ls="--", lw=0.8)
        inflation.set(ylabel="genomic inflation λ")
        lines = top.plot(ks, np.array([run.top for run in runs], float), ".-", lw=0.9)
        top.set(ylabel="F statistic" if joint else "effect")
        top.legend(
            lines,
            [short(label, 20) for label in labels[: len(lines)]],
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            fontsize=6.5,
        )
        for axes in hits, inflation, top:
            axes.axvline(k, c=INK, lw=0.6)
            axes.set(xlabel="factors, K")
            whole_ticks(axes)


def pvalues(path: Path, overview: Overview) -> None:
    with drawing(path, 2.4) as figure:
        qq, *histograms = figure.subplots(1, 3)
        qq.axline((0, 0), slope=1, c=INK, lw=0.6)
        tallest = max(found.histogram.max() for found in overview.p_values.values())
        for axes, (name, found), colour in zip(
            histograms, overview.p_values.items(), (ORANGE, BLUE)
        ):
            qq.plot(found.expected, found.observed, ".", c=colour, ms=3, label=name)
            counts = found.histogram
            axes.stairs(counts, np.linspace(0, 1, len(counts) + 1), fill=True, color=colour)
            axes.axhline(np.mean(counts), c=INK, ls="--", lw=0.8)
            axes.set(title=name, xlabel="p-value", ylabel="features", ylim=(0, 1.05 * tallest))
        qq.set(xlabel="expected -log10 p", ylabel="observed -log10 p")
        qq.legend(loc="upper left", handletextpad=0)


def effects(path: Path, overview: Overview, scale: str) -> None:
    with drawing(path, 3) as figure:
        volcano, change = figure.subplots(1, 2)
        _points(volcano, overview.points["volcano"])
        volcano.set(xlabel=f"adjusted effect ({scale})", ylabel="-log10 p")
        _points(change, overview.points["effects"])
        change.axline((0, 0), slope=1, c=INK, lw=0.6)
        change.set(xlabel="unadjusted effect", ylabel="adjusted effect")


def manhattan(path: Path, overview: Overview) -> None:
    bounds = np.array([0, *overview.chromosomes.values()])
    with drawing(path, 2.4) as figure:
        axes = figure.subplots()
        for start, end in zip(bounds[1::2], bounds[2::2]):
            axes.axvspan(start, end, color="#eef1f4", lw=0)
        _points(axes, overview.points["manhattan"])
        wide = np.diff(bounds) > 0.012 * bounds[-1]
        names = [short(name, 6) for name, fits in zip(overview.chromosomes, wide) if fits]
        axes.set_xticks(((bounds[:-1] + bounds[1:]) / 2)[wide], names, size=5.5)
        axes.set(xlabel="chromosome", ylabel="-log10 p")
        axes.margins(x=0.01)


def _points(axes: Any, points: Points) -> None:
    x, y, hit = points.x, points.y, points.hit
    for rows, colour, size in (~hit, GREY, 2.6), (hit, BLUE, 3.2):
        axes.plot(
            x[rows], y[rows], "o", c=colour, ms=size, mew=0, rasterized=bool(rows.sum() > 500)
        )


def regions(path: Path, profiles: list[Profile], scale: str) -> None:
    rows = (len(profiles) + 1) // 2
    with drawing(path, 0.4 + 2 * rows) as figure:
        for place, profile in enumerate(profiles, 1):
            axes = figure.add_subplot(rows, 2, place)
            start, end = profile.bounds
            axes.axvspan(0, end - start, color="#eef1f4", lw=0)
            lines = [
                axes.plot(profile.positions - start, m, ".-")[0] for m in profile.means.values()
            ]
            axes.set(title=short(profile.title, 50), xlabel="bases from its start", ylabel=scale)
        figure.legend(lines, map(short, profile.means), loc="outside upper right", ncols=4)
