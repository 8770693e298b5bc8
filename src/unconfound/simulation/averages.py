"""Average the runs of the simulations and of the calibration."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from unconfound.simulation.paper import QUANTILES

TEST_LEVEL = 0.05


def discoveries(runs: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    return runs.group_by(by, maintain_order=True).agg(
        pl.len().alias("runs"),
        pl.col("^(df|k)$").mean(),
        pl.col("fdp").mean(),
        (pl.col("fdp").std() / pl.len().sqrt()).alias("fdp_se"),
        pl.col("power").mean(),
        pl.col("null_tail").mean(),
    )


def paper_tables(records: Iterable[dict[str, Any]]) -> dict[str, pl.DataFrame]:
    rows: dict[str, list[Any]] = {}
    for record in records:
        rows.setdefault(record.pop("table"), []).append(record)
    runs = {name: pl.DataFrame(found) for name, found in rows.items()}
    errors = ["errors_zero", "errors_nonzero"]
    return {
        "runs": runs["discoveries"],
        "discoveries": discoveries(runs["discoveries"], ["affected", "scenario", "method"]),
        "confounding_test": runs["confounding"]
        .group_by("method", "size", maintain_order=True)
        .agg(pl.len().alias("runs"), (pl.col("p_value") < TEST_LEVEL).mean().alias("rejected")),
        "attenuation": runs["attenuation"].drop(errors),
        "loading_errors": pl.DataFrame(
            {"quantile": QUANTILES}
            | {name: np.mean(runs["attenuation"][name].to_list(), axis=0) for name in errors}
        ),
    }
