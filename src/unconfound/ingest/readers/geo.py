"""The header of a GEO series matrix, as a sample sheet's columns."""

import re
from collections import Counter

from unconfound.errors import InputError
from unconfound.ingest.readers.text import geo_lines, open_text

FIELD = re.compile(r"!Sample_(geo_accession|title|description|source_name|characteristics)(_ch\d)?")


def geo_columns(path: str) -> dict[str, list[str]]:
    """Accessions, titles, sources, and each `key: value` listed. Empty for any other file."""
    entries = _entries(path)
    accessions = [(i, text) for i, name, _, text in entries if name == "geo_accession"]
    if not accessions:
        return {}
    columns = {"geo_accession": [""] * len(accessions)}
    first_channel: dict[str, str] = {}
    seen: Counter[tuple[int, str]] = Counter()
    for sample, name, channel, text in sorted(entries, key=lambda entry: entry[2]):
        if sample >= len(accessions):
            raise InputError(f"{path}: {name!r} has more cells than samples. Remove the stray tab.")
        if first_channel.setdefault(name, channel) != channel:
            name += channel
        seen[sample, name] += 1
        if seen[sample, name] > 1:
            name += f"_{seen[sample, name]}"
        columns.setdefault(name, [""] * len(accessions))[sample] = text
    return columns


def _entries(path: str) -> list[tuple[int, str, str, str]]:
    """Each cell's sample, name, channel and text. GEO escapes neither quotes nor line breaks."""
    with open_text(path) as file:
        header = "".join(geo_lines(file))
    entries = []
    for line in re.split(r"\n(?=!)", header):
        key, *cells = line.rstrip().replace("\n", " ").split("\t")
        if field := FIELD.fullmatch(key):
            for sample, cell in enumerate(cells):
                name, colon, text = field[1], ":", cell.removeprefix('"').removesuffix('"')
                if name == "characteristics":
                    name, colon, text = text.partition(":")
                if colon:
                    entries.append((sample, name.strip(), field[2] or "", text.strip()))
    return entries
