"""What a column of ids looks like, and what other programs do to an id."""

import re
from collections.abc import Sequence
from os.path import commonprefix

from unconfound.ingest.conventions import FILE_END, FILE_START, UNNAMED


def are_distinct(cells: Sequence[str]) -> bool:
    """Nearly so: ids are mistyped or repeated now and then, and a category's values always."""
    return len(set(cells) - {""}) >= 0.9 * (len(cells) - 1)


def count_rows(cells: Sequence[str]) -> bool:
    """Whether these are 1, 2, 3 and so on, or the same from 0."""
    return any(all(cell == str(i) for i, cell in enumerate(cells, start)) for start in (0, 1))


def may_be_row_numbers(name: str, cells: Sequence[str]) -> bool:
    """R and pandas write them with no name, and keep them through sorting and filtering."""
    return count_rows(cells) or bool(UNNAMED.fullmatch(name)) and all(map(str.isdigit, cells))


def plainly(name: str) -> str:
    """What is left of an id once R and Excel have each had their way with it."""
    name = re.sub(r"^(\d+)\.0$", r"\1", name)
    name = re.sub(r"^X(?=[\d._])", "", re.sub(r"[^\w.]", ".", name))
    return "NA" if name == "NA." else name.lstrip("0") if name.isdigit() else name


def punctuation_agrees(first: str, second: str) -> bool:
    """R turns every mark into a full stop. Nothing turns CD4+ into CD4-."""
    ours, theirs = (re.findall(r"[^\w.]", name) for name in (first, second))
    return not ours or not theirs or ours == theirs


def out_of_paths(names: dict[int, str]) -> dict[int, str]:
    """The ids in files' names. Where all have the same name, their folders tell them apart."""
    names = {place: FILE_START.sub("", name) for place, name in names.items()}
    paths = {
        place: re.split(r"[/\\]", FILE_END.sub("", name))[::-1]
        for place, name in names.items()
        if FILE_END.search(name)
    }
    shared = len(commonprefix(list(paths.values()))) if len(paths) > 1 else 0
    return names | {place: parts[min(shared, len(parts) - 1)] for place, parts in paths.items()}
