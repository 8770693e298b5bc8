"""Cells of text to numbers."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from unconfound.errors import InputError
from unconfound.matrix.blocks import Array

# "None" and "-" are missing among numbers, but can be levels of a categorical column.
MISSING_TEXT = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", ".", "?"})
MISSING_NUMBER = MISSING_TEXT | {
    "none", "missing", "unknown", "n.a.", "nd", "n.d.", "-", "--", "–", "—", "filtered", "#num!",
}  # fmt: skip
MAYBE_ZERO = frozenset({"none", "nd", "n.d."})  # as a dose, or a level below detection
NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
SET_DECIMAL = 'Set `decimal: "."` or `decimal: ","`.'
GROUPED = r"[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+({1}\d*)?"


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether at least half of the cells that hold anything hold numbers."""
    votes = [bool(NUMBER.fullmatch(c)) for c in cells if c.casefold() not in MISSING_NUMBER]
    return 2 * sum(votes) >= len(votes)


def decimal_mark(cells: Iterable[str], semicolons: bool, place: str) -> str:
    """Tell the decimal mark from a sample of cells, or say that 1,234 could be either."""
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    votes, doubtful = {".": 0, ",": 0}, {}
    for cell in numbers:
        last = "." if cell.rfind(".") > cell.rfind(",") else ","
        if cell.count(last) > 1:
            votes["," if last == "." else "."] += 1
        elif re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
            doubtful[last] = cell
        elif last in cell:
            votes[last] += 1
    if any(votes.values()) or not doubtful:
        return max(votes, key=votes.__getitem__)
    mark, cell = min(doubtful.items())
    always_three_decimals = len(numbers) >= 100 and not any(map(str.isdigit, numbers))
    if always_three_decimals or (len(doubtful) == 1 and mark == ("," if semicolons else ".")):
        return mark
    raise InputError(
        f"{place}: in {cell!r}, the {mark!r} could mark decimals or thousands. {SET_DECIMAL}"
    )


class DecimalMark:
    """A text table's mark. If its first rows hold only whole numbers, later chunks must tell."""

    def __init__(self, name: str, separator: str, given: str | None, glimpse: list[str]) -> None:
        self.name, self.separator = name, separator
        self.whole = [cell for cell in glimpse if cell.isdigit()][:1]
        told = any(NUMBER.fullmatch(cell) and re.search("[.,]", cell) for cell in glimpse)
        self.known = given or (decimal_mark(glimpse, separator == ";", name) if told else None)
        self.found: set[str] = set()

    def of(self, chunk: str, flat: pl.Series, width: int, columns: Array) -> str:
        """`flat` holds the chunk's cells row by row, with the numbers in `columns`."""
        if self.known:
            return self.known
        # Counting spares a search of every cell where the only points are in ids.
        in_numbers = np.isin(np.arange(width), columns)
        others = np.arange(0, len(flat), width)[:, None] + np.flatnonzero(~in_numbers)
        text = flat.gather(others.ravel()).str.join("").item()
        between = len(flat) - 2 * len(others) if self.separator == "," else 0
        signs = sum(chunk.count(sign) for sign in ".," if sign in chunk)
        if signs == between + text.count(".") + text.count(","):
            return "."
        places = flat.str.contains(r"\d[.,]|[.,]\d").arg_true().to_numpy()
        places = places[in_numbers[places % width]][:2000]
        if not len(places):
            return "."
        sample = [*self.whole, *flat.gather(places).str.strip_chars()]
        self.found.add(mark := decimal_mark(sample, self.separator == ";", self.name))
        if len(self.found) > 1:
            raise InputError(f"{self.name}: both '.' and ',' seem to mark decimals. {SET_DECIMAL}")
        return mark


def plain_numbers(cells: pl.Series, decimal: str) -> Array:
    """The quick reading: NaN for all but plain numbers."""
    if decimal == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    return cells.cast(pl.Float64, strict=False).to_numpy()


def numbers(cells: pl.Series, decimal: str) -> tuple[Array, Array]:
    """The careful reading. Return the values, and the places of cells that make no sense."""
    values = plain_numbers(cells, decimal)
    if not np.isnan(values).any():
        return values, np.empty(0, dtype=int)
    kinds = cells.fill_null("").str.strip_chars()
    missing = kinds.str.to_lowercase().is_in(list(MISSING_NUMBER))
    values, rest = np.full(len(cells), np.nan), np.flatnonzero(~missing.to_numpy())
    text = kinds.gather(rest).str.replace("−", "-", literal=True)
    thousands = "[, \u00a0\u202f']" if decimal == "." else "[. \u00a0\u202f']"
    grouped = text.str.contains(f"^{GROUPED.format(thousands, re.escape(decimal))}$")
    text = text.str.replace_all(thousands, "").zip_with(grouped, text)
    values[rest] = plain_numbers(text, decimal)
    return values, rest[np.isnan(values[rest])]


def not_a_number(place: str, cell: object) -> InputError:
    return InputError(
        f"{place}: {str(cell)[:60]!r} is not a number. Correct it, or write NA if it is missing."
    )


def as_text(value: object) -> str:
    """A spreadsheet's or a frame's cell, as a person would type it."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()
