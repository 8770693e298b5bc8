"""Refuse copies of a sample, which would pass for evidence."""

import numpy as np

from unconfound.errors import InputError, listing
from unconfound.matrix.blocks import Array
from unconfound.stats.projection import Regression
from unconfound.stats.replicates import exact_copies, harmful_replicates
from unconfound.study import Study

MOST_SETS = 4
AGREEMENT = 0.8  # of a column with the sets, for it to explain them


def check_replicates(study: Study, projections: list[Regression]) -> None:
    """`projections` has each stratum's."""
    if not projections[0].testable.any():
        return
    if sets := exact_copies(study.rows, study.subjects):
        raise InputError(
            f"{study.source}: the samples {_named(study, sets[:1])} have the very same values. "
            "Remove the copies from the sample sheet, or tie them together with `subject`."
        )
    for stratum, projection in zip(study.strata, projections):
        subjects = np.arange(len(stratum.design.matrix))
        columns = stratum.columns
        subjects[columns[columns >= 0]] = study.subjects[columns >= 0]
        if found := harmful_replicates(stratum, projection, subjects):
            sets = [np.flatnonzero(np.isin(columns, members)) for members in found.sets]
            raise InputError(
                f"{study.source}: some samples are near-copies of each other, as replicates of one "
                f"subject are: {_named(study, sets)}. Counted as independent, they would make "
                f"effects seem {found.inflation:.1f} times as precise as they are (in variance), "
                f"and give false hits. {_way_out(study, sets)}"
            )


def _named(study: Study, sets: list[Array]) -> str:
    named = "; ".join(listing(study.samples[i] for i in members) for members in sets[:MOST_SETS])
    return named + (f"; and {len(sets) - MOST_SETS:,} more sets" if len(sets) > MOST_SETS else "")


def _way_out(study: Study, sets: list[Array]) -> str:
    agreement = {name: _agreement(column, sets) for name, column in study.sheet.items()}
    agreement.pop(study.subject or "", None)
    # Of two columns that fit, labels are likelier to name the subject than a measurement is.
    best = max(agreement, key=lambda c: (agreement[c], study.sheet[c].dtype == object), default="")
    wrong = f"`subject: {study.subject}` does not account for them. " if study.subject else ""
    if agreement.get(best, 0) >= AGREEMENT:
        way = f"The column {best!r} explains them: set `subject: {best}`"
    else:
        way = "Add a column that gives each sample's subject, and name it as `subject`"
    return f"{wrong}{way}. Or merge each set into one sample, or keep one of each."


def _agreement(column: Array, sets: list[Array]) -> float:
    """The share of the sets that have one value, which no other set has."""
    values = [set(column[members].astype(str)) for members in sets]
    single = [min(own) for own in values if len(own) == 1 and own.isdisjoint({"None", "nan"})]
    alone = len(sets) > 1 or np.count_nonzero(column.astype(str) == min(values[0])) == len(sets[0])
    return alone * len(set(single)) / len(sets)
