"""Formulas over a sample sheet.

Column names and levels are users' text. They are swapped for tokens such as `v3` and `l0` before
formulaic sees them, and swapped back in the names that come out, so none is ever evaluated.
"""

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS

from unconfound.errors import InputError, suggestion
from unconfound.matrix.blocks import Array


def _natural_spline(x: Any, df: int = 3) -> Any:
    return TRANSFORMS["cr"](x, df=df, constraints="center")


def _rank(x: Any) -> Array:
    """From 0 to 1, so that an effect is that from the lowest to the highest. Ties share a rank."""
    ranks = pd.Series(np.asarray(x, dtype=float)).rank().to_numpy()
    return (ranks - 1) / (len(ranks) - 1)


FUNCTIONS = {
    **{name: TRANSFORMS[name] for name in ("I", "bs", "poly", "center", "scale")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt")},
    "rank": _rank,
    "ns": _natural_spline,
    "cr": _natural_spline,
}
CURVES = ("bs", "ns", "cr", "poly")
SYNTAX = (
    ast.Expression, ast.Call, ast.keyword, ast.Name, ast.Load, ast.Constant, ast.List,
    ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop,
)  # fmt: skip
TOKEN = re.compile(r"\bv(\d+)\b")
CATEGORICAL = re.compile(r"\b(?:C|factor)\(\s*v(\d+)\s*\)")


@dataclass(frozen=True)
class Term:
    name: str
    sources: tuple[str, ...]  # the sheet's columns that it is made of
    factors: frozenset[str]  # as tokens
    coefficients: tuple[str, ...]
    values: Array  # n x coefficients
    levels: tuple[dict[str, str], ...]  # for each coefficient: its level of each categorical column
    numbers: frozenset[str]  # the factors that are not categorical, as they are written


class Formula:
    def __init__(self, text: str, columns: Iterable[str], setting: str = "design") -> None:
        self.text, self.columns, self.setting = text, list(columns), setting
        tokens = self._tokenise(text.strip().removeprefix("~")).replace("^", "**")
        self.categorical = {self.columns[int(i)] for i in CATEGORICAL.findall(tokens)}
        tokens = CATEGORICAL.sub(r"v\1", tokens)
        if "|" in tokens:
            raise self._error("the only random effect is one intercept: (1|donor), or `subject`.")
        if re.search(r"""[~{}'"]""", tokens):
            raise self._error("give the covariates alone, such as 'sex + age + group'.")
        try:
            self.parsed = formulaic.Formula(tokens)
        except (FormulaicError, SyntaxError) as error:
            raise self._error(self._restore(str(error).splitlines()[0])) from None
        if "1" not in [str(term) for term in self.parsed]:
            raise self._error("the intercept cannot be removed. For comparisons, see `contrasts`.")
        self.terms = [term for term in self.parsed if str(term) != "1"]
        for factor in {factor.expr for term in self.terms for factor in term.factors}:
            self._check_syntax(factor)
        self.sources = self._sources(" ".join(map(str, self.terms)))

    def evaluate(self, covariates: pd.DataFrame) -> list[Term]:
        """Build each term's columns. Categorical covariates are `pd.Categorical`."""
        frame, levels = {}, list[str]()
        for name in self.sources:
            column = covariates[name]
            if isinstance(column.dtype, pd.CategoricalDtype):
                tokens = [f"l{len(levels) + i}" for i in range(len(column.cat.categories))]
                levels += list(column.cat.categories)
                column = column.cat.rename_categories(tokens)
            frame[f"v{self.columns.index(name)}"] = column
        try:
            with np.errstate(all="ignore"):
                matrix = self.parsed.get_model_matrix(
                    pd.DataFrame(frame), output="numpy", na_action="ignore", context=FUNCTIONS
                )
        except (FormulaicError, ValueError, TypeError) as error:
            cause = self._restore(str(error).splitlines()[0])
            raise self._error(f"{cause} Functions apply to numeric columns only.") from None
        categorical = {name for name, column in frame.items() if column.dtype == "category"}
        spec, values = matrix.model_spec, np.asarray(matrix, dtype=float)
        return [
            Term(
                self._restore(str(term)),
                self._sources(str(term)),
                frozenset(factor.expr for factor in term.factors),
                tuple(self._restore(spec.column_names[i], levels) for i in spec.term_indices[term]),
                values[:, spec.term_indices[term]],
                tuple(self._levels(spec.column_names[i], levels) for i in spec.term_indices[term]),
                frozenset(self._restore(f.expr) for f in term.factors if f.expr not in categorical),
            )
            for term in self.terms
        ]

    def widths(self, covariates: pd.DataFrame) -> dict[str, int]:
        """The fewest columns that each term will have, known without building any."""

        def width(factor: str) -> int:
            if found := TOKEN.fullmatch(factor):
                column = covariates[self.columns[int(found[1])]]
                return column.nunique() - 1 if column.dtype == "category" else 1
            calls = [n for n in ast.walk(ast.parse(factor)) if isinstance(n, ast.Call)]
            curves = [call for call in calls if ast.unparse(call.func) in CURVES]
            return max((self._size(call) for call in curves), default=1)

        return {
            self._restore(str(term)): math.prod(width(factor.expr) for factor in term.factors)
            for term in self.terms
        }

    def _size(self, curve: ast.Call) -> int:
        """A curve has at least as many columns as its `df` or `degree` says."""
        named = [key.value for key in curve.keywords if key.arg in ("df", "degree")]
        sizes = [node for node in (*curve.args[1:], *named) if not isinstance(node, ast.List)]
        if not all(isinstance(node, ast.Constant) for node in sizes):
            raise self._error("give a curve's size as a plain number, such as bs(age, df=4).")
        return int(min(max([1, *(ast.literal_eval(node) or 1 for node in sizes)]), 1e18))

    def _levels(self, tokens: str, levels: list[str]) -> dict[str, str]:
        pairs = re.findall(r"\bv(\d+)\[(?:T\.)?l(\d+)\]", tokens)
        return {self.columns[int(column)]: levels[int(level)] for column, level in pairs}

    def _tokenise(self, text: str) -> str:
        bare = [name for name in self.columns if re.search(r"[^\W\d]", name)]
        names = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
        pattern = (
            rf"`(?P<quoted>[^`]*)`|(?<![\w.])(?:(?P<column>{names})(?![\w.]|\s*[(=])"
            r"|(?:np\.)?(?P<function>[^\W\d][\w.]*)(?=\s*\()|\w+\s*=|(?:True|False)\b"
            r"|(?P<unknown>[^\W\d][\w.]*(?: +[^\W\d][\w.]*)*))"
        )

        def swap(found: re.Match[str]) -> str:
            if function := found["function"]:
                if function not in (*FUNCTIONS, "C", "factor"):
                    hint = suggestion(function, ["C", *FUNCTIONS, *self.columns])
                    raise self._error(f"{function!r} is not a known function. {hint}")
                return function
            name = found["quoted"] or found["column"] or found["unknown"]
            if name is not None and name not in self.columns:
                hint = suggestion(name, self.columns)
                raise self._error(f"{name!r} is not a column of the sample sheet. {hint}")
            return found[0] if name is None else f"v{self.columns.index(name)}"

        return re.sub(pattern, swap, text)

    def _check_syntax(self, factor: str) -> None:
        for node in ast.walk(ast.parse(factor, mode="eval")):
            name = node.id if isinstance(node, ast.Name) else None
            if name in ("C", "factor"):
                raise self._error("C() takes one column. Choose the reference with `levels`.")
            if not isinstance(node, SYNTAX) or not TOKEN.search(factor):
                raise self._error(f"{self._restore(factor)!r} is not arithmetic on columns.")

    def _sources(self, tokens: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.columns[int(i)] for i in TOKEN.findall(tokens)))

    def _restore(self, tokens: str, levels: list[str] | None = None) -> str:
        def swap(found: re.Match[str]) -> str:
            if found[1]:
                return self.columns[int(found[1])]
            return f"[{levels[int(found[2])]}]" if levels else found[0]

        return re.sub(rf"{TOKEN.pattern}|\[(?:T\.)?l(\d+)\]", swap, tokens)

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.setting} {self.text!r}: {cause}")
