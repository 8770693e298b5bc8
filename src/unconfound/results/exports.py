"""Hand-offs to other tools."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from unconfound.files import replacing
from unconfound.matrix.blocks import each, spans
from unconfound.results.columns import unused
from unconfound.results.conclusion import StudyResult
from unconfound.results.tsv import write_rows, write_table

SMALLEST_P = 1e-300  # METAL skips a p-value of zero


def export(kinds: list[str], folder: str, result: StudyResult, features: pl.LazyFrame) -> None:
    study = result.study
    Path(folder).mkdir(parents=True, exist_ok=True)
    covariates = pl.DataFrame({"sample": study.samples, **result.covariates})
    ids = features.select("feature").collect().to_series()
    if "covariates" in kinds:
        write_table(f"{folder}/covariates.tsv", covariates)
        write_table(
            f"{folder}/weights.tsv", pl.DataFrame({"sample": study.samples, **result.weights})
        )
    if "tensorqtl" in kinds:
        corner = unused("ID", study.samples)
        layout = covariates.transpose(
            include_header=True, header_name=corner, column_names="sample"
        )
        write_table(f"{folder}/tensorqtl_covariates.tsv", layout)
    if "metal" in kinds:
        _write_metal(folder, result, ids)
    if "cleaned" in kinds:
        _write_cleaned(folder, result, ids)


def _write_metal(folder: str, result: StudyResult, ids: pl.Series) -> None:
    """One table per coefficient. METAL splits at any white space, and takes no empty cell."""
    markers, names = ids.str.replace_all(r'[\s"]|^#|^$', "_"), list[str]()
    for name, found in result.terms.items():
        if result.summary["terms"][name]["joint"]:
            continue
        table = {
            "MARKER": markers,
            "EFFECT": found.effect[:],
            "STDERR": found.se[:],
            "PVALUE": np.maximum(found.p_value[:], SMALLEST_P),
            "N": found.n[:],
        }
        names.append(unused(re.sub(r"\W+", "_", name).strip("_")[:100], names))
        write_table(f"{folder}/metal_{names[-1]}.tsv", pl.DataFrame(table).filter(found.se[:] > 0))


def _write_cleaned(folder: str, result: StudyResult, ids: pl.Series) -> None:
    study, scale = result.study, result.summary["scale"]
    corner = unused("feature", study.samples)

    def clean(span: slice) -> pl.DataFrame:
        rows = span.start + np.flatnonzero(result.tested[span])
        frame = pl.DataFrame(result.adjusted(rows), schema=study.samples, orient="row")
        return frame.fill_nan(None).insert_column(0, ids.gather(rows).alias(corner))

    path = f"{folder}/cleaned.{scale.replace(' ', '_')}.for_plots_not_tests.tsv.gz"
    with replacing(path) as partial, xopen(partial, "wb", compresslevel=1, threads=0) as file:
        file.write(
            f"# Scale: {scale}. Hidden factors removed: fit for plots and not for tests.\n".encode()
        )
        write_rows(file, each(clean, spans(study.rows)), missing="NA")
