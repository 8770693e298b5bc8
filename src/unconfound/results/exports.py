"""Hand-offs to other tools."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from unconfound.stats.analysis import Outcome
from unconfound.matrix.blocks import Array, sweep
from unconfound.files import replacing
from unconfound.stats.gaps import fill
from unconfound.results.summary import factor_columns
from unconfound.study import SCALES, Study
from unconfound.results.tsv import write_rows, write_table

SMALLEST_P = 1e-300  # METAL skips a p-value of zero


def export(
    kinds: list[str], folder: str, study: Study, outcomes: list[Outcome], features: pl.LazyFrame
) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    # Centred and scaled, which changes no effect, and helps count models to converge.
    factors = {name: (c - c.mean()) / c.std() for name, c in factor_columns(outcomes).items()}
    known = {_unused(name, ["sample", *factors]): c for name, c in study.covariates.items()}
    covariates = pl.DataFrame({"sample": study.samples, **known, **factors})
    ids = features.select("feature").collect().to_series()
    if "covariates" in kinds:
        write_table(f"{folder}/covariates.tsv", covariates)
    if "tensorqtl" in kinds:
        corner = _unused("ID", study.samples)
        layout = covariates.transpose(
            include_header=True, header_name=corner, column_names="sample"
        )
        write_table(f"{folder}/tensorqtl_covariates.tsv", layout)
    if "metal" in kinds:
        _write_metal(folder, outcomes, ids)
    if "cleaned" in kinds:
        _write_cleaned(folder, study, outcomes[0], ids)


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _write_metal(folder: str, outcomes: list[Outcome], ids: pl.Series) -> None:
    """One table per coefficient. METAL splits at any white space, and takes no empty cell."""
    markers, names = ids.str.replace_all(r'[\s"]|^#|^$', "_"), list[str]()
    for outcome in outcomes:
        for tests in outcome.tests():
            if tests.hypothesis.joint:
                continue
            table = {
                "MARKER": markers,
                "EFFECT": tests.effect,
                "STDERR": tests.se,
                "PVALUE": np.maximum(tests.p_value, SMALLEST_P),
                "N": outcome.effects.n,
            }
            stem = re.sub(r"\W+", "_", tests.hypothesis.name).strip("_")[:100]
            names.append(_unused(stem, names))
            write_table(f"{folder}/metal_{names[-1]}.tsv", pl.DataFrame(table).filter(tests.se > 0))


def _write_cleaned(folder: str, study: Study, outcome: Outcome, ids: pl.Series) -> None:
    """Y - L̂ Ĉᵀ, with Ĉ centred so that each feature keeps its mean. Gaps stay gaps."""
    stratum, scale = outcome.stratum, SCALES[study.values]
    hidden = outcome.adjustment.hidden(stratum.design)
    adjusted = stratum.design.adjusted(hidden)
    hidden = stratum.per_sample(hidden)
    pattern = (hidden - hidden.mean(axis=0)).T / np.sqrt(stratum.design.df)
    corner = _unused("feature", study.samples)

    def clean(span: slice, block: Array) -> pl.DataFrame:
        loadings = fill(stratum.rows[span], adjusted).values @ outcome.adjustment.vectors
        kept = np.isfinite(outcome.effects.variance[span])
        values = (block - loadings @ pattern)[kept]
        frame = pl.DataFrame(values, schema=study.samples, orient="row").fill_nan(None)
        return frame.insert_column(0, ids[span].filter(kept).alias(corner))

    path = f"{folder}/cleaned.{scale.replace(' ', '_')}.for_plots_not_tests.tsv.gz"
    with replacing(path) as partial, xopen(partial, "wb", compresslevel=1, threads=0) as file:
        file.write(
            f"# Scale: {scale}. Hidden factors removed: fit for plots and not for tests.\n".encode()
        )
        write_rows(file, sweep(study.rows, clean), missing="NA")
