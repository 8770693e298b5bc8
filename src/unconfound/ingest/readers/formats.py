"""Which reader a file gets."""

from collections.abc import Callable
from pathlib import Path

from unconfound.errors import InputError
from unconfound.ingest.readers import binary
from unconfound.ingest.readers.parquet import ParquetTable
from unconfound.ingest.readers.table import Table
from unconfound.ingest.readers.text import TextTable

EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
WORKBOOKS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"<")  # how they begin
READERS: dict[str, Callable[[str, str | None], Table]] = {
    ".parquet": ParquetTable,
    ".pq": ParquetTable,
    ".rds": binary.rds_table,
}
UNSUPPORTED = {
    ".idat": "Raw arrays are not read. Export beta values, for example with minfi's getBeta().",
    ".cel": "Raw arrays are not read. Export normalised values, for example with rma().",
    ".rdata": "An R workspace is not read. Save the matrix alone with saveRDS().",
    ".rda": "An R workspace is not read. Save the matrix alone with saveRDS().",
    ".gctx": "GCTX is not read. Export it as GCT.",
}


def suffix_of(path: str) -> str:
    """The ending of a file that exists and can be read."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file. Paths start at the working directory.")
    suffix = Path(path).suffix.lower()
    if suffix in UNSUPPORTED:
        raise InputError(f"{path}: {UNSUPPORTED[suffix]}")
    if suffix == ".xls":  # many tools give this name to delimited text
        with open(path, "rb") as file:
            return suffix if file.read(4).startswith(WORKBOOKS) else ".txt"
    return suffix


def open_table(path: str, decimal: str | None = None) -> Table:
    reader = READERS.get(suffix_of(path))
    return reader(path, decimal) if reader else TextTable(path, decimal)
