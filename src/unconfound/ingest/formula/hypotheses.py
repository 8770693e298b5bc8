"""The tested terms, and the t and F tests that they give."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unconfound.config.settings import Options
from unconfound.errors import InputError, suggestion
from unconfound.ingest.formula.contrasts import Cells
from unconfound.ingest.formula.terms import Formula, Term
from unconfound.matrix.blocks import Array
from unconfound.study.design import Hypothesis


def tested_terms(options: Options, terms: list[Term], columns: list[str]) -> dict[str, Term]:
    """Map each coefficient that `test` asks for, and each joint test, to its term."""
    tested = {}
    for text in options.test:
        if owners := [t for t in terms if text.strip() in t.coefficients]:
            tested[text.strip()] = owners[0]
        elif text not in options.contrasts:
            for term in _find_terms(text, options, terms, columns):
                joint = [term.name] * (len(term.coefficients) > 1)
                tested |= dict.fromkeys([*term.coefficients, *joint], term)
    return tested


def _find_terms(text: str, options: Options, terms: list[Term], columns: list[str]) -> list[Term]:
    """`text` is a formula. A column stands for its spline, if it has no other term."""
    by_factors, wanted = {term.factors: term for term in terms}, []
    if not text.strip().endswith("]") or text.strip() in columns:  # else it names a coefficient
        parsed = Formula(text, columns, "test").terms
        wanted = [frozenset(factor.expr for factor in term.factors) for term in parsed]
    if wanted and by_factors.keys() >= set(wanted):
        return [by_factors[factors] for factors in wanted]
    if len(found := [term for term in terms if term.sources == (text.strip(),)]) == 1:
        return found
    hint = suggestion(text, [name for term in terms for name in (term.name, *term.coefficients)])
    raise InputError(f"test: {text!r} is not a term of the design {options.design!r}. {hint}")


def plan_tests(
    options: Options, terms: list[Term], covariates: pd.DataFrame, columns: list[str]
) -> tuple[list[Term], tuple[Hypothesis, ...], Array]:
    """Return the terms that the tests need, the tests, and the family of each of those columns."""
    owners = np.array([i for i, term in enumerate(terms) for _ in term.coefficients])
    names = [name for term in terms for name in term.coefficients]
    rows, means = np.eye(len(names)), np.hstack([term.values for term in terms]).mean(axis=0)
    found = []
    for name, term in tested_terms(options, terms, columns).items():
        own = np.isin(names, term.coefficients)
        if name not in term.coefficients:
            found.append(Hypothesis(name, rows[own]))
            continue
        # For groups, the reference lies this far from the mean. For a number, half a unit below.
        row, grouped = rows[names.index(name)], np.isin(term.values, (0, 1)).all()
        levels = term.levels[term.coefficients.index(name)]
        sides = None
        if len(term.factors) == len(levels) == 1:
            sides = levels[term.name], covariates[term.name].cat.categories[0]
        found.append(
            Hypothesis(name, row[None], -means * own if grouped else -row / 2, sides=sides)
        )
    for name, given in options.contrasts.items():
        if name in (*names, *(term.name for term in terms)):
            raise InputError(f"contrasts: {name!r} already names a term. Choose another name.")
        cells = Cells(name, terms, covariates)
        row, start = cells.contrast(given)
        own = np.isin(owners, owners[row != 0])
        baseline = -row / 2 if start is None else (start - means) * own
        found.append(Hypothesis(name, row[None], baseline, sides=cells.sides(given)))

    # Terms are kin if they share a column of the sheet, or a test.
    touched = np.array([np.bincount(owners, h.contrast.any(axis=0)) > 0 for h in found])
    linked = np.array([[bool({*a.sources} & {*b.sources}) for a in terms] for b in terms])
    linked = np.linalg.matrix_power(linked | touched.T @ touched, len(terms))
    # Between subjects, a main effect is told from its interactions only if they are estimated.
    needed = (touched @ linked if options.subject else touched).sum(axis=0) > 0
    kept = needed[owners]
    kin = np.unique(linked.argmax(axis=0)[owners[kept]], return_inverse=True)[1]
    hypotheses = tuple(
        replace(
            h,
            contrast=h.contrast[:, kept],
            baseline=None if h.baseline is None else h.baseline[kept],
            family=int(kin[h.contrast[0, kept].nonzero()[0][0]]),
            least=0 if h.joint else options.min_effect,
        )
        for h in found
    )
    return [term for term, wanted in zip(terms, needed) if wanted], hypotheses, kin
