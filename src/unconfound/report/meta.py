"""The page of pooled cohorts, with a forest plot for each leading feature."""

from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from unconfound.matrix.blocks import Array
from unconfound.report.html import write_page
from unconfound.report.style import BLUE, GREY, INK, ORANGE, drawing, short
from unconfound.results.meta import Pooled

LISTED, PLOTTED, ACROSS = 500, 12, 3
Z_95 = 1.959964


def write_pooled_page(path: str, name: str, pooled: Pooled) -> None:
    p_value, z = pl.col("p_value"), (pl.col("effect") / pl.col("se")).abs()
    ranked = pooled.associations.select(p_value, z=z, several=pl.col("studies") > 1)
    ranked = ranked.with_row_index().drop_nulls().sort("z", descending=True, maintain_order=True)
    plotted, figures = ranked.filter("several")["index"][:PLOTTED].to_list(), []
    with TemporaryDirectory() as folder:
        for start in range(0, len(plotted), ACROSS):
            forests(file := Path(folder, "forests.svg"), pooled, plotted[start : start + ACROSS])
            figures.append(b64encode(file.read_bytes()).decode())
    top = pooled.associations[ranked["index"][:LISTED]]
    annotation = top.columns[top.columns.index("left_out") + 1 :]
    write_page(
        path,
        "meta.html",
        name=name,
        summary=pooled.summary,
        figures=figures,
        rows=top.to_dicts(),
        annotation=annotation[:4],
    )


def forests(path: Path, pooled: Pooled, rows: list[int]) -> None:
    labels = [*(short(name, 24) for name in pooled.summary["cohorts"]), "fixed", "random"]
    with drawing(path, 0.9 + 0.17 * len(labels)) as figure:
        panels = figure.subplots(1, ACROSS, sharey=True)
        for axes, row in zip(panels, rows):
            found = pooled.associations.row(row, named=True)
            _forest(axes, pooled.effect[:, row], pooled.se[:, row], found)
            axes.set_xlabel(f"effect ({pooled.summary['scale']})")
        for axes in panels[len(rows) :]:
            axes.set_axis_off()
        panels[0].set_yticks(range(len(labels)), labels)
        panels[0].set_ylim(len(labels) - 0.4, -0.6)


def _forest(axes: Any, effect: Array, se: Array, found: dict[str, Any]) -> None:
    places = np.arange(len(effect))
    axes.axvline(0, c=GREY, ls="--", lw=0.8)
    axes.hlines(places, effect - Z_95 * se, effect + Z_95 * se, INK, lw=0.9)
    axes.scatter(effect, places, 40 * (np.nanmin(se) / se) ** 2, INK, marker="s")
    for place, (suffix, colour) in enumerate([("", BLUE), ("_random", ORANGE)], len(effect)):
        across = found[f"effect{suffix}"] + Z_95 * found[f"se{suffix}"] * np.array([-1, 0, 1, 0])
        axes.fill(across, place + np.array([0, 0.35, 0, -0.35]), c=colour, lw=0)
    axes.set_title(
        f"{short(found['feature'], 28)}\np = {found['p_value']:.2g}, I² = {found['i2']:.0f}%"
    )
    axes.spines["left"].set_visible(False)
    axes.tick_params("y", length=0)
