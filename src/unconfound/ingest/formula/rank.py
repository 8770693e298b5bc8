"""Check that a design can be fitted, and say in the user's terms why not."""

import numpy as np
import pandas as pd

from unconfound.errors import InputError, listing
from unconfound.ingest.formula.terms import Term
from unconfound.matrix.blocks import Array

TOLERANCE = 1e-7
FEWEST_DF = 2


def standardised(values: Array) -> Array:
    """Centred columns of length one, so that units do not matter; zero if constant."""
    centred = values - values.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-13 * np.linalg.norm(values, axis=0), lengths, np.inf)


def check_df(source: str, samples: int, widths: dict[str, int]) -> None:
    """`widths` has each term's number of coefficients."""
    columns, widest = 1 + sum(widths.values()), max(widths, key=widths.__getitem__)
    if samples < columns + FEWEST_DF:
        raise InputError(
            f"{source}: {samples:,} samples are too few for a design of {columns:,} coefficients, "
            f"of which {widest!r} has {widths[widest]:,}. The usable range starts at "
            f"{columns + FEWEST_DF:,} samples. Add samples, or simplify the design."
        )


def check_rank(source: str, terms: list[Term], covariates: pd.DataFrame) -> None:
    """Name the first term that others determine. The tested terms should come first."""
    values = np.hstack([term.values for term in terms])
    owners = [term for term in terms for _ in term.coefficients]
    columns = standardised(values)
    pivots = np.abs(np.diag(np.linalg.qr(columns, mode="r")))
    if pivots.min() >= TOLERANCE:
        return
    column = int(np.argmax(pivots < TOLERANCE))
    slopes = np.linalg.lstsq(columns[:, :column], columns[:, column])[0]
    culprit = owners[column]
    others = {owners[i].name: owners[i] for i in np.flatnonzero(np.abs(slopes) > 1e-6)}
    others.pop(culprit.name, None)
    if others:
        cause = f"cannot be told apart from {listing(others)}"
    elif len(culprit.sources) > 1:
        cause = "lacks samples in some combination of levels"
    else:
        cause = "has too few distinct values among the samples used"
    sources = dict.fromkeys(s for term in (*others.values(), culprit) for s in term.sources)
    raise InputError(
        f"{source}: {culprit.name!r} {cause}. Remove it from the design, or merge levels."
        + _cross_table(covariates[list(sources)])
    )


def _cross_table(covariates: pd.DataFrame) -> str:
    few = [column for _, column in covariates.items() if column.nunique() <= 30]
    if len(few) < 2:
        return ""
    return "\n" + pd.crosstab(few[-1], few[0], dropna=False).to_string()
