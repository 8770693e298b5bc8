"""Refuse a tested number whose slope rests on one sample.

Its test then asks whether that sample is unusual, and real features have heavy tails.
"""

import numpy as np
import pandas as pd

from unconfound.errors import InputError, listing
from unconfound.ingest.formula.rank import standardised
from unconfound.ingest.formula.terms import Term
from unconfound.matrix.blocks import Array
from unconfound.matrix.stores import Groups
from unconfound.study.design import Design

# A small study's t test has heavy tails of its own, so it bears more (docs/samples.md).
SAFE_SHARE, SMALL_STUDY, MOST_SHARE = 0.3, 5, 0.95


def check_leverage(
    source: str, design: Design, tested: list[Term], sheet: pd.DataFrame, subject: str | None
) -> None:
    """`tested` has the terms of the design's last columns. `sheet` is indexed by sample id."""
    subjects = Groups(pd.factorize(sheet[subject] if subject else sheet.index)[0])
    for term in tested if subject else []:  # a subject's own has one value for each
        matrix = np.column_stack([np.ones(subjects.count), subjects(term.values.T).T])
        if np.allclose(matrix[subjects.codes, 1:], term.values, rtol=1e-9, atol=0):
            means = Design(matrix, np.arange(1, matrix.shape[1]), ())
            _check(source, means, [term], sheet, subjects.codes)
    _check(source, design, tested, sheet, np.arange(len(sheet)))


def _check(
    source: str, design: Design, tested: list[Term], sheet: pd.DataFrame, columns: Array
) -> None:
    start, safe = 0, min(SAFE_SHARE + SMALL_STUDY / (design.df + 2), MOST_SHARE)
    for term in tested:
        own = design.estimator[:, start : start + len(term.coefficients)]
        start += own.shape[1]
        numbers = [name for name in term.sources if _is_number(sheet[name])]
        if not numbers or all(len(np.unique(column)) <= 2 for column in term.values.T):
            continue
        share = _share(np.linalg.qr(own)[0], design.basis)
        if own.shape[1] > 1 or len(term.sources) > 1:
            # A curve's ends and a small group's slope lean on few samples whatever the values.
            values = pd.DataFrame(sheet[numbers]).groupby(columns).mean().to_numpy()
            alone = np.square(standardised(values)).max(axis=1) / (1 - 1 / len(values))
            share = np.minimum(share, alone)
        if share.max() > safe:
            rows = sheet[columns == share.argmax()]
            name = max(
                numbers, key=lambda c: abs(rows[c].mean() - sheet[c].mean()) / sheet[c].std()
            )
            raise InputError(
                f"{source}: {listing(rows.index)}, where {name!r} is {rows[name].mean():g}, holds "
                f"{share.max():.0%} of the information on {term.name!r}; at this size, more than "
                f"{safe:.0%} in one place gives false hits. Correct the value if it is wrong. "
                f"Otherwise write rank({name}), or log({name}) if it is positive, in `design` and "
                "`test`; or `filter` the value out."
            )


def _is_number(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() > 2


def _share(own: Array, basis: Array) -> Array:
    """The share of a term's information that is lost with each sample."""
    leverage = np.vecdot(own, own)
    return leverage / np.maximum(1 - np.vecdot(basis, basis) + leverage, 1e-9)
