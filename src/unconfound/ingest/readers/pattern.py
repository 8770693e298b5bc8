"""A path such as `counts/{sample}.txt`, and the sheet's column that fills it."""

import os
from pathlib import Path

from unconfound.config.settings import SAMPLE
from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import any_of
from unconfound.ingest.readers.matching import Match
from unconfound.ingest.readers.sheet import Sheet

SAMPLE_ID = any_of(r"sample([_ .]?(id|name))?")


def path_of(pattern: str, sample: str) -> str:
    if "/" in sample or sample in (".", ".."):
        raise InputError(f"{pattern}: the sample id {sample!r} cannot name a file. Rename it.")
    return pattern.replace(SAMPLE, sample)


def match_files(pattern: str, sheet: Sheet, sample_id: str | None) -> Match:
    """Each row of the sheet that has an id is a sample, whether or not its file is there yet."""
    column = sample_id or _id_column(pattern, sheet)
    ids = {row: id_ for row, id_ in enumerate(sheet.column(column, "sample_id")) if id_}
    return Match(column, SAMPLE, ids, {row: row for row in ids}, len(ids))


def _id_column(pattern: str, sheet: Sheet) -> str:
    """The one that names the most files. Before any is made: `sample`, or the first of ids."""
    found = {
        name: sum(os.path.isfile(pattern.replace(SAMPLE, id_)) for id_ in set(ids) if id_)
        for name, ids in sheet.columns.items()
    }
    most = max(found.values())
    best = [name for name in found if found[name] == most]
    if most and any(sheet.columns[name] != sheet.columns[best[0]] for name in best):
        raise InputError(
            f"{sheet.name}: the columns {listing(best)} all name the files {pattern}, in "
            "different ways. Name the right one as `sample_id`."
        )
    return max(best, key=lambda c: (bool(SAMPLE_ID.fullmatch(c)), len(set(sheet.columns[c]))))


def refuse_folder(folder: str, sheet: Sheet) -> InputError:
    """Offer the patterns that give the most samples a file."""
    files = [str(path) for depth in ("*", "*/*") for path in Path(folder).glob(depth)]
    top, found = len(str(Path(folder, "x"))) - 1, {}
    for ids in sheet.columns.values():
        for id_ in filter(None, dict.fromkeys(ids[:5] + ids[-5:])):
            for file in [file for file in files if id_ in file[top:] and os.path.isfile(file)][:20]:
                pattern = file[:top] + file[top:].replace(id_, SAMPLE)
                found[pattern] = len({pattern.replace(SAMPLE, i) for i in ids}.intersection(files))
    best = sorted(pattern for pattern in found if found[pattern] == max(found.values()))
    lines = [
        f'matrix: "{pattern}"' for pattern in best[:8] or [os.path.join(folder, f"{SAMPLE}.txt")]
    ]
    return InputError(
        f"{folder}: this is a folder. To read one file for each sample, give their pattern, "
        f"such as {' or '.join(lines)}"
    )
