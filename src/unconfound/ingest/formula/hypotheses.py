"""The tested terms, and the t and F tests that they give."""

import numpy as np
import pandas as pd

from unconfound.config.settings import Level, Options
from unconfound.errors import InputError, suggestion
from unconfound.ingest.formula.levels import find_level
from unconfound.ingest.formula.terms import Formula, Term
from unconfound.matrix.blocks import Array
from unconfound.study.design import Hypothesis


def tested_terms(options: Options, terms: list[Term], columns: list[str]) -> list[Term]:
    """The terms that `test` names. A column stands for its spline, if it has no other term."""
    tested = {}
    for text in options.test:
        formula = Formula(text, columns, "test")
        for wanted in formula.terms or [None]:
            factors = frozenset(factor.expr for factor in wanted.factors) if wanted else None
            found = [term for term in terms if term.factors == factors]
            found = found or [term for term in terms if term.sources == (text.strip(),)]
            if len(found) != 1:
                hint = suggestion(text, [term.name for term in terms])
                raise InputError(
                    f"test: {text!r} is not a term of the design {options.design!r}. {hint}"
                )
            tested[found[0].name] = found[0]
    for name, (column, *_) in options.contrasts.items():
        if column not in tested:
            hint = suggestion(column, tested)
            raise InputError(f"contrasts: {name}: {column!r} is not a tested term. {hint}")
        if any(name in (term.name, *term.coefficients) for term in tested.values()):
            raise InputError(f"contrasts: {name!r} already names a term. Choose another name.")
    return list(tested.values())


def hypotheses(
    tested: list[Term], options: Options, covariates: pd.DataFrame
) -> tuple[Hypothesis, ...]:
    """For each term: its coefficients, its joint test if it has several, and its contrasts."""
    sizes = [len(term.coefficients) for term in tested]
    found = []
    blocks = np.split(np.eye(sum(sizes)), np.cumsum(sizes)[:-1])
    for term, rows, family in zip(tested, blocks, _families(tested)):
        # For groups, the reference lies this far from the mean. For a number, half a unit below.
        grouped = np.isin(term.values, (0, 1)).all()
        reference = -term.values.mean(axis=0) @ rows
        for name, row in zip(term.coefficients, rows):
            found.append(Hypothesis(name, row[None], reference if grouped else -row / 2, family))
        if len(rows) > 1:
            found.append(Hypothesis(term.name, rows, None, family))
        for name, (column, *levels) in options.contrasts.items():
            if column == term.name:
                first, second = (_level_row(name, term, rows, v, covariates) for v in levels)
                if np.array_equal(first, second):
                    raise InputError(f"contrasts: {name}: the two levels must differ.")
                found.append(Hypothesis(name, (first - second)[None], reference + second, family))
    return tuple(found)


def _families(tested: list[Term]) -> list[int]:
    """Number the terms, alike where they share a column of the sheet."""
    linked = np.array([[bool({*a.sources} & {*b.sources}) for a in tested] for b in tested])
    firsts = np.linalg.matrix_power(linked, len(tested)).argmax(axis=0)
    return np.unique(firsts, return_inverse=True)[1].tolist()


def _level_row(name: str, term: Term, rows: Array, level: Level, covariates: pd.DataFrame) -> Array:
    """A level's offset from the reference, in tested coefficients."""
    column = covariates.get(term.name)
    if column is None or not isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"contrasts: {name}: {term.name!r} is not categorical. Give its `levels`.")
    levels = list(column.cat.categories)
    place = levels.index(find_level(level, levels, f"contrasts: {name}"))
    return rows[place - 1] if place else np.zeros(rows.shape[1])
