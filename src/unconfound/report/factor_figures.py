"""Figures about the hidden factors. Each draws one stratum to a file."""

from pathlib import Path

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
from unconfound.results.diagnostics.hidden import FactorFindings

MOST_TERMS, MOST_COLUMNS, MOST_FACTORS = 4, 30, 60


def spectrum(path: Path, stratum: FactorFindings) -> None:
    values, k = stratum.spectrum, stratum.k
    # Components of no variance, as from duplicated samples, would flatten a log scale.
    shown = np.count_nonzero(values > 1e-6 * values[0])
    places = np.arange(1, shown + 1)
    with drawing(path, 2.5) as figure:
        axes = figure.subplots()
        axes.plot(places[:k], values[:shown][:k], "o", c=BLUE, label=f"used: K = {k}")
        axes.plot(places[k:], values[k:shown], "o", c=GREY, mfc="none", label="not used")
        axes.plot(places, stratum.edge[:shown], "--", c=ORANGE, label="noise edge")
        axes.axvline(k + 0.5, c=INK, lw=0.6)
        axes.set(xlabel="component", ylabel="eigenvalue")
        axes.legend(loc="upper right")
        log_scale(axes)
        whole_ticks(axes)


def confounding(path: Path, stratum: FactorFindings) -> None:
    terms = list(stratum.terms.items())[:MOST_TERMS]
    places = np.arange(1, stratum.k + 1)
    with drawing(path, 1.3 + 1.6 * len(terms)) as figure:
        top, *rows = figure.subplots(
            1 + len(terms), sharex=True, height_ratios=[2] + [3] * len(terms)
        )
        top.plot(places, np.maximum(stratum.strength, 0.01), "o", c=INK)
        top.set(ylabel="strength")
        log_scale(top)
        for axes, (name, term) in zip(rows, terms):
            axes.axhline(0, c=GREY, lw=0.6)
            axes.vlines(places, term.naive, term.corrected, colors=GREY, lw=1)
            axes.plot(places, term.naive, "o", c=ORANGE, mfc="white", label="naive")
            axes.plot(places, term.corrected, "o", c=BLUE, label="used")
            axes.set(title=short(name, 70), ylabel="correlation")
        rows[0].legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.95))
        rows[-1].set(xlabel="factor", xlim=(0.4, stratum.k + 0.6))
        whole_ticks(rows[-1])


def sheet(path: Path, stratum: FactorFindings) -> None:
    explained = stratum.sheet.explained
    best = set(sorted(explained, key=lambda name: -max(explained[name]))[:MOST_COLUMNS])
    names = [name for name in explained if name in best]
    shares = np.array([explained[name][:MOST_FACTORS] for name in names])
    with drawing(path, max(0.7 + 0.19 * len(names), 1.5)) as figure:
        axes = figure.subplots()
        extent = (0.5, shares.shape[1] + 0.5, len(names) - 0.5, -0.5)
        top = max(shares.max(), 0.5)
        image = axes.imshow(
            shares, "Blues", vmin=0, vmax=top, aspect="auto", extent=extent, interpolation="nearest"
        )
        axes.set_yticks(range(len(names)), map(short, names))
        axes.set(xlabel="factor")
        whole_ticks(axes)
        figure.colorbar(image, label="adjusted R²", aspect=max(len(names), 8), pad=0.02)


def samples(path: Path, stratum: FactorFindings) -> None:
    found = stratum.samples
    points, tested = found.points, found.tested
    names = [f"factor {i + 1}" for i in range(len(points))]
    if len(points) == 1:
        points, names = np.array([points[0], tested]), [names[0], "tested coefficient"]
    pairs = [(0, 1), (len(points) - 2, len(points) - 1)][: 1 + (len(points) > 2)]
    term = short(next(iter(stratum.terms)))
    low, high = tested.min(), tested.max()
    binary = np.isin(tested, (0, 1)).all()
    groups = [("others", GREY, tested == low), (term, BLUE, tested == high)]
    with drawing(path, 3.2) as figure:
        for axes, (x, y) in zip(figure.subplots(1, len(pairs), squeeze=False)[0], pairs):
            if binary:
                marks = [
                    axes.plot(points[x, rows], points[y, rows], "o", c=c, alpha=0.8, mew=0)[0]
                    for _, c, rows in groups
                ]
            else:
                dots = axes.scatter(points[x], points[y], c=tested, s=12, lw=0)
            for name, at in zip(found.named, points[[x, y]].T):
                side = "right" if at[0] > points[x].mean() else "left"
                place = {"xytext": (0, 3), "textcoords": "offset points", "ha": side}
                axes.annotate(short(name, 22), at, size=6, **place)
            axes.set(xlabel=names[x], ylabel=names[y])
        if binary:
            figure.legend(
                marks, [name for name, _, _ in groups], loc="outside upper right", ncols=2
            )
        else:
            figure.colorbar(dots, label=term)
