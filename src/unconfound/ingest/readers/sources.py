"""A study's table, from a file or from memory. Some sources hold several to choose from."""

import pandas as pd

from unconfound.config.settings import Options
from unconfound.ingest.readers.annotated import AnnData, AnnDataFile, open_layer
from unconfound.ingest.readers.formats import EXCEL, open_table, suffix_of
from unconfound.ingest.readers.frame import FrameTable
from unconfound.ingest.readers.table import Table
from unconfound.ingest.readers.workbook import Score, open_worksheet

Source = str | pd.DataFrame | AnnData


def open_source(key: str, source: Source, options: Options | None, score: Score) -> Table:
    """`key` is the setting that the source was given as."""
    decimal, worksheets = (options.decimal, options.worksheet) if options else (None, {})
    if isinstance(source, pd.DataFrame):
        return FrameTable(key, source, decimal)
    layered = options if key == "matrix" else None
    if not isinstance(source, str):
        return open_layer(key, source, layered)
    suffix = suffix_of(source)
    if suffix == ".h5ad":
        return open_layer(source, AnnDataFile(source), layered)
    if suffix in EXCEL:
        named = next((title for use, title in worksheets.items() if use == key), None)
        return open_worksheet(source, key, named, decimal, score)
    return open_table(source, decimal)
