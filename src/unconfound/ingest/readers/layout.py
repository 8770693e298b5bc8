"""Tell a table's columns apart: feature ids, annotation, flags, and samples."""

import re
from dataclasses import dataclass
from itertools import chain

from unconfound.errors import InputError, suggestion
from unconfound.ingest.conventions import (
    CHROMOSOME,
    COORDINATE,
    FEATURE_ID,
    FLAG,
    PLACE,
    POSITION,
    UNNAMED,
)
from unconfound.ingest.readers.ids import are_distinct, count_rows
from unconfound.ingest.readers.matching import FEWEST, PLAIN, Match
from unconfound.ingest.readers.table import Table

DETECTION = re.compile(r"detection|p[._ -]?val", re.IGNORECASE)
SIGNAL = re.compile(r"unmethylated|signal[._ ]?a$", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    feature_id: int | None
    annotation: list[int]
    flags: list[int]
    samples: list[int]  # matched or not
    detection: list[int]
    site: list[int]  # the chromosome and position, where nothing else names a row


def find_layout(table: Table, match: Match, feature_id: str | None, needed: str | None) -> Layout:
    """The column `needed` is annotation, wherever it stands and whatever it holds."""
    header = table.header
    if len(match.rows) < FEWEST and any(SIGNAL.search(name) for name in header):
        raise InputError(
            f"{table.name}: this table holds raw methylated and unmethylated signals. Export "
            "normalised beta values, for example with minfi's getBeta(), or M / (M + U + 100)."
        )
    others = [i for i in range(len(header)) if i not in match.rows]
    first = min(match.rows, default=len(header))
    text = set(table.text_columns(others))
    leading = [i for i in others if i < first]
    id_, site = _feature_id(table, leading, sorted(text), feature_id), list[int]()
    positions = [i for i in others if POSITION.fullmatch(header[i])]
    if id_ is not None and not feature_id and CHROMOSOME.fullmatch(header[id_]) and positions:
        site, id_ = [id_, positions[0]], None

    named = text | {i for i in others if COORDINATE.fullmatch(header[i])}
    if match.template == PLAIN:
        # Numbers are annotation only if text follows them. Otherwise they are a sample.
        last = max((i for i in leading if i in named or i == id_), default=-1)
        annotation = [i for i in others if i <= last or i in named]
    else:
        annotation = [i for i in leading if i in text]
    annotation = sorted({*annotation, *site, *(i for i in others if header[i] == needed)})
    flags = [i for i in others if FLAG.fullmatch(header[i])]
    detection = [i for i in others if DETECTION.search(header[i])]
    taken = {id_, *annotation, *flags, *detection}
    return Layout(
        id_,
        [i for i in annotation if i != id_ and not UNNAMED.fullmatch(header[i])],
        flags,
        [i for i in match.candidates if i not in taken],
        detection,
        site,
    )


def _feature_id(table: Table, leading: list[int], text: list[int], given: str | None) -> int | None:
    header = table.header
    if given is not None:
        if given not in header:
            hint = suggestion(given, header)
            raise InputError(
                f"{table.name}: `feature_id` names {given!r}, which is no column. {hint}"
            )
        return header.index(given)
    if table.indexed:
        return 0
    if len(leading) > 3 and header[0].startswith("#") and CHROMOSOME.fullmatch(header[0]):  # BED
        return 3
    numbers = [i for i in leading if count_rows(table.glimpse(i))]
    rest = [i for i in leading if i not in numbers]
    first_number = next((i for i in rest if i not in text), None)

    def identifies(i: int) -> bool:
        cells = table.glimpse(i)
        if PLACE.fullmatch(header[i]) or not are_distinct(cells):
            return False
        if i in text:
            return True
        # With no text after them, numbers that repeat are a sample that the sheet lacks.
        allowed = any(j > i and j in text for j in rest) or len(set(cells)) == len(cells)
        return i == first_number and allowed and all(map(str.isdigit, filter(None, cells)))

    first = [i for i in rest[:1] if i in text and (UNNAMED.fullmatch(header[i]) or identifies(i))]
    known = [i for i in leading if FEATURE_ID.fullmatch(header[i])]
    distinct = filter(identifies, dict.fromkeys([*rest, *text]))
    return next(chain(first, known, distinct, (i for i in rest if i in text), leading, text), None)
