"""Columns of detection p-values: whose they are, and whether they mark failed probes."""

import re

import numpy as np

from unconfound.errors import InputError, listing
from unconfound.ingest.readers.layout import Layout
from unconfound.ingest.readers.matching import Match
from unconfound.ingest.readers.table import Table

FAILED_ABOVE = 0.01
MOST_FAILED = 0.2  # more than arrays fail at, and less than a tissue leaves unexpressed
WORDS = re.compile(
    r"[\W_]*(detection([\W_]*(p[\W_]?val(ue)?s?|p\b))?|p[\W_]?val(ue)?s?)[\W_]*", re.I
)


def marks_failures(table: Table, match: Match, layout: Layout, values: str) -> bool:
    """On an expression array the undetected are unexpressed, and their low values are data."""
    ids = [] if layout.feature_id is None else table.glimpse(layout.feature_id)
    expression = "AVG_Signal" in match.template or any(id_.startswith("ILMN_") for id_ in ids)
    return values != "counts" and not expression


def pair_detection(table: Table, match: Match, layout: Layout) -> dict[int, int]:
    """Each matched sample's column of p-values, by name or else by place. Empty if none has one."""
    header = table.header
    columns = sorted({*layout.detection} - {*table.text_columns(layout.detection)})
    owners = {WORDS.sub("", header[i]): i for i in columns}
    named = {p: owners[name] for p in match.rows if (name := match.candidates[p]) in owners}
    # pandas numbers repeated names from the second on, and those numbers are no ids.
    if 2 * len(named) > len(match.rows) and "" not in owners:
        return named
    columns = [i for i in columns if "detection" in header[i].casefold()] or columns
    # Columns with names of their own may stand in any order.
    alike = len({re.sub(r"^\d+$|\.\d+$", "", WORDS.sub("", header[i])) for i in columns}) == 1
    if alike and len(columns) == len(layout.samples):
        return dict(zip(layout.samples, columns))
    if len(columns) < 2 or "detection" not in header[columns[0]].casefold():
        return {}  # these describe the features
    following = np.searchsorted(columns, list(match.rows))
    woven = following[-1] < len(columns) and np.diff(following).all()
    if alike and woven and columns[0] > layout.samples[0]:
        return {place: columns[i] for place, i in zip(match.rows, following)}
    raise InputError(
        f"{table.name}: the columns {listing(header[i] for i in columns)} cannot be paired with "
        "the samples. Name each like '<sample> Detection Pval', or remove them."
    )
