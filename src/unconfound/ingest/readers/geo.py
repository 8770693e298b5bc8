"""The header of a GEO series matrix, as a sample sheet's columns."""

from itertools import takewhile

from unconfound.ingest.readers.text import open_text, split


def geo_columns(path: str) -> dict[str, list[str]]:
    """Accessions, titles, sources, and each `key: value` listed. Empty for any other file."""
    with open_text(path) as file:
        metadata = list(takewhile(lambda line: line.startswith("!") or not line.strip(), file))
    if not any(line.startswith("!Sample_geo_accession") for line in metadata):
        return {}
    fields = [(row[0].removeprefix("!Sample_"), row[1:]) for _, row in split(metadata, "\t") if row]
    accessions = dict(fields)["geo_accession"]
    columns = {"geo_accession": accessions}
    for key, cells in fields:
        if key in ("title", "description") or key.startswith("source_name"):
            columns.setdefault(key.removesuffix("_ch1"), cells)
        elif key.startswith("characteristics"):
            for i, (trait, colon, value) in enumerate(cell.partition(":") for cell in cells):
                if colon:
                    columns.setdefault(trait.strip(), [""] * len(accessions))[i] = value.strip()
    return columns
