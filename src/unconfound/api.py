"""`fit()`: the whole analysis on pandas frames."""

from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from unconfound.config.settings import Options, validate
from unconfound.errors import InputError
from unconfound.ingest.assemble import ingest_frames
from unconfound.matrix import blocks
from unconfound.results.comparison import compare
from unconfound.results.summary import factor_columns, summarise, term_results
from unconfound.results.tsv import annotation_columns
from unconfound.stats.analysis import Analysis, Outcome
from unconfound.stats.choose_k import check_feasible
from unconfound.study import Study


@dataclass(frozen=True)
class Result:
    associations: pd.DataFrame
    factors: pd.DataFrame  # indexed by sample id
    summary: dict[str, Any]
    compared: dict[str, pd.DataFrame]  # the associations of each `compare` method
    comparison: pd.DataFrame  # empty without `compare`


def fit(
    matrix: pd.DataFrame,
    samples: pd.DataFrame,
    *,
    features: pd.DataFrame | str | PathLike[str] | None = None,
    threads: int | None = None,
    **study_keys: Any,
) -> Result:
    """Test each feature, adjusted for hidden factors.

    `matrix` is indexed by feature, with a column for each sample; `samples` is indexed by sample
    id. `study_keys` are those of a study in the config: `design` and `test` are required, and
    `values` defaults to "continuous". Bad input raises `InputError`.
    """
    for name, frame in ("matrix", matrix), ("samples", samples):
        if not isinstance(frame, pd.DataFrame) or frame.shape[0] == 0:
            raise InputError(f"{name}: expected a pandas DataFrame with at least one row.")
    if isinstance(controls := study_keys.get("controls"), PathLike):
        study_keys["controls"] = fspath(controls)
    elif isinstance(controls, pd.Index | pd.Series | np.ndarray):
        study_keys["controls"] = controls.tolist()
    if not (features is None or isinstance(features, pd.DataFrame)):
        features = fspath(features)
    options = validate(Options, {"values": "continuous", **study_keys}, "fit()")
    if threads is not None and (type(threads) is not int or threads < 1):
        raise InputError(f"fit(): threads: {threads!r} is not valid (expected: an int, 1 or more).")

    with blocks.using(threads):
        found = ingest_frames(matrix, samples, features, options)
        study, ids, known = found.study, found.ids, found.features
        check_feasible(study, options.factors, options.needs_controls)
        analyses = [Analysis(stratum) for stratum in study.strata]
        ks = [analysis.choose_k(options.factors, options.seed) for analysis in analyses]
        main, *others = [
            [analysis.run(method, k) for analysis, k in zip(analyses, ks)]
            for method in options.methods
        ]
        associations, terms = _associations(study, main, ids, known, options.fdr)
        return Result(
            associations,
            pd.DataFrame(factor_columns(main), index=pd.Index(study.samples, name="sample")),
            summarise(study, main, terms, options.recorded()),
            {
                other[0].method: _associations(study, other, ids, known, options.fdr)[0]
                for other in others
            },
            pd.DataFrame(compare([main, *others] if others else [], options.fdr)),
        )


def _associations(
    study: Study, outcomes: list[Outcome], ids: pd.Index, features: pl.DataFrame, level: float
) -> tuple[pd.DataFrame, dict[str, Any]]:
    frames, terms = [], {}
    annotation = {column.name: column.to_numpy() for column in annotation_columns(features)}
    for result in term_results(study, outcomes):
        labels = {"feature": ids.to_flat_index(), "term": result.name}
        frames.append(pd.DataFrame(labels | result.columns(slice(None)) | annotation, copy=False))
        terms[result.name] = result.summary(level)
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True), terms
