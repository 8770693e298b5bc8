"""Figures for the simulations and the calibration."""

from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from unconfound.report.style import BLUE, GREY, INK, ORANGE, drawing


def draw_simulations(tables: dict[str, pl.DataFrame], level: float, folder: Path) -> None:
    shares = tables["discoveries"].partition_by("affected")
    with drawing(folder / "discoveries.svg", 3.1 * len(shares)) as figure:
        for row, table in zip(figure.subplots(len(shares), 2, sharey=True, squeeze=False), shares):
            _error_and_power(row, table, "scenario", level)
            row[0].set_title(f"{table['affected'][0]:.0%} of features have an effect")

    with drawing(folder / "confounding_test.svg", 2.6) as figure:
        axes = figure.subplots()
        for table, colour in zip(tables["confounding_test"].partition_by("method"), (ORANGE, BLUE)):
            axes.plot(table["size"], table["rejected"], "o-", c=colour, label=table["method"][0])
        axes.axhline(0.05, c=INK, ls="--", lw=0.8)
        axes.set(xlabel="confounding, as a multiple of A2", ylabel="runs rejected at 5%")
        axes.legend()

    with drawing(folder / "attenuation.svg", 3) as figure:
        left, right = figure.subplots(1, 2)
        errors, runs = tables["loading_errors"], tables["attenuation"]
        normal = [NormalDist().inv_cdf(share) for share in errors["quantile"]]
        left.plot(normal, errors["errors_zero"], "o", c=BLUE, label="zero loadings")
        left.plot(normal, errors["errors_nonzero"], "x", c=ORANGE, label="other loadings")
        left.set(
            title="S1", xlabel="standard normal quantile", ylabel="√n (estimated - true loading)"
        )
        right.plot(runs["predicted"], runs["naive"], "o", c=ORANGE, label="naive")
        right.plot(runs["predicted"], runs["corrected"], "o", c=BLUE, label="corrected")
        right.axhline(1, c=INK, ls="--", lw=0.8)
        right.set(title="S2", xlabel="λ / (λ + ρ)", ylabel="estimate of Ω, which is 1")
        for axes in left, right:
            axes.axline((0.5, 0.5), slope=1, c=GREY, lw=0.8)
            axes.legend()


def draw_calibration(table: pl.DataFrame, level: float, path: str) -> None:
    with drawing(path, 1.2 + 0.25 * table["method"].n_unique()) as figure:
        _error_and_power(figure.subplots(1, 2, sharey=True), table, "kind", level)


def _error_and_power(pair: Any, table: pl.DataFrame, by: str, level: float) -> None:
    groups, (error, power) = table.partition_by(by), pair
    for i, (group, colour) in enumerate(zip(groups, (GREY, BLUE, ORANGE)[-len(groups) :])):
        heights = np.arange(len(group)) + 0.2 * (i - (len(groups) - 1) / 2)
        margin = 2 * group["fdp_se"].fill_null(0).to_numpy()
        error.errorbar(group["fdp"], heights, xerr=margin, fmt="o", c=colour, label=group[by][0])
        power.plot(group["power"], heights, "o", c=colour)
    error.axvline(level, c=INK, ls="--", lw=0.8)
    error.set_yticks(range(len(groups[0])), groups[0]["method"])
    error.set(
        xlabel="false discovery proportion (± 2 SE)",
        xlim=(0, None),
        ylim=(len(groups[0]) - 0.5, -0.5),
    )
    power.set(xlabel="power", xlim=(0, None))
    error.legend(loc="upper right")
    for axes in pair:
        axes.grid(axis="y", lw=0.3)
