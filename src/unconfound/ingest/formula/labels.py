"""The tested columns that put the samples in groups."""

import numpy as np
import pandas as pd

from unconfound.ingest.formula.terms import Term
from unconfound.study import Label

MOST_LEVELS = 12


def find_labels(
    tested: list[Term], terms: list[Term], covariates: pd.DataFrame, subject: str | None
) -> tuple[Label, ...]:
    labels = []
    for name in dict.fromkeys(source for term in tested for source in term.sources):
        column = covariates[name]
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        codes, levels = pd.factorize(column, sort=True)
        if len(levels) <= (MOST_LEVELS if categorical else 2):
            others = [t.values for t in terms if {name, subject}.isdisjoint(t.sources)]
            names = [str(level) if categorical else f"{level:g}" for level in levels]
            labels.append(Label(name, names, codes, np.hstack([np.ones((len(codes), 1)), *others])))
    return tuple(labels)
