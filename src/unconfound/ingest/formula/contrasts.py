"""Contrasts: sums and differences of the design's cells. They are parsed, and never evaluated."""

import ast
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unconfound.config.settings import CONTRAST_FORMS, Contrast
from unconfound.errors import InputError, suggestion
from unconfound.ingest.formula.levels import find_level
from unconfound.ingest.formula.terms import Term
from unconfound.matrix.blocks import Array

LONGEST = 10_000  # characters


@dataclass(frozen=True)
class Cells:
    """A cell names some columns' levels, as `sex[F]:time[Day8]`. The rest are at their reference.

    With a numeric term in it, as `age:sex[F]`, it stands for that term's slope there.
    """

    name: str
    terms: list[Term]
    covariates: pd.DataFrame

    def contrast(self, given: Contrast) -> tuple[Array, Array | None]:
        """Its weight on each coefficient, and those of its baseline, unless it is a slope."""
        if sides := self.sides(given):
            cells = np.array([self._row({given[0]: level}, set()) for level in sides])
            weights = np.array([1.0, -1.0])
        else:
            cells, weights = self._parse(str(given))
        total, *row = np.where(np.abs(summed := weights @ cells) > 1e-12, summed, 0)
        if total:
            raise self._error(
                f"its weights add up to {total:g}, so it is no comparison. Each `column[level]` "
                "stands for that group's mean, and not for a coefficient.",
                forms=True,
            )
        if not any(row):
            raise self._error(
                "its two sides must differ, and the design must have a term for that."
            )
        start = np.minimum(weights, 0) @ cells
        return np.array(row), start[1:] / start[0] if start[0] else None

    def sides(self, given: Contrast) -> tuple[str, str] | None:
        """The two levels of `[column, level, baseline]`, as the sheet spells them."""
        if isinstance(given, str):
            return None
        levels, place = self._levels(given[0]), f"contrasts: {self.name}"
        return find_level(given[1], levels, place), find_level(given[2], levels, place)

    def _parse(self, text: str) -> tuple[Array, Array]:
        """Return each cell's row of the design, and its weight."""
        parts: dict[str, tuple[str, str | None]] = {
            number: (number, None) for term in self.terms for number in term.numbers
        }
        for column in {column for term in self.terms for column in term.levels[0]}:
            for level in self._levels(column):
                parts |= dict.fromkeys(
                    [f"{column}[{level}]", f"`{column}`[{level}]"], (column, level)
                )
        part = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
        rows = []

        def swap(found: re.Match[str]) -> str:
            pairs = [parts[own] for own in re.findall(part, found[0])]
            if len(dict(pairs)) < len(pairs):
                raise self._error(f"{found[0]!r} names a column twice.")
            levels = {column: level for column, level in pairs if level is not None}
            rows.append(self._row(levels, {number for number, level in pairs if level is None}))
            return f" cell{len(rows) - 1} "

        swapped = re.sub(rf"(?<![\w.])(?:{part})(?:\s*:\s*(?:{part}))*(?![\w.\[])", swap, text)
        known = re.sub(r" cell\d+ |(?<![\w.])[\d.]+(e[-+]?\d+)?(?![\w.\[])", " ", swapped)
        if unknown := re.search(r"[^-+*/():\s][^-+*/():[]*(\[[^]]*\])?", known):
            wrong = unknown[0].strip()
            hint = suggestion(wrong, [name for name in parts if "`" not in name])
            raise self._error(f"{wrong!r} is not a level of the design. {hint}", forms=True)
        try:
            if len(text) > LONGEST:
                raise SyntaxError
            constant, *weights = _weights(
                ast.parse(" ".join(swapped.split()), mode="eval").body, len(rows)
            )
        except (SyntaxError, ArithmeticError, RecursionError, ValueError):
            constant = 1
        if constant or not rows or not np.isfinite(weights).all():
            raise self._error(f"{text[:200]!r} is not a weighted sum of levels.", forms=True)
        return np.array(rows), np.array(weights)

    def _row(self, levels: dict[str, str], numbers: set[str]) -> Array:
        """The intercept's weight, then each coefficient's."""
        row = [not numbers]
        for term in self.terms:
            if numbers and term.numbers == numbers and term.levels.count(term.levels[0]) > 1:
                raise self._error(f"{term.name!r} is a curve, so it has no one slope.")
            at = {column: levels.get(column, self._levels(column)[0]) for column in term.levels[0]}
            row += [term.numbers == numbers and own == at for own in term.levels]
        return np.array(row, dtype=float)

    def _levels(self, column: str) -> list[str]:
        known = {name for term in self.terms for name in term.levels[0]}
        if column in known:
            return list(self.covariates[column].cat.categories)
        if any(column in term.sources for term in self.terms):
            raise self._error(f"{column!r} is not categorical. Give its `levels`.")
        raise self._error(
            f"{column!r} is not a tested term, nor in the design. {suggestion(column, known)}"
        )

    def _error(self, cause: str, forms: bool = False) -> InputError:
        return InputError(f"contrasts: {self.name}: {cause}" + f" {CONTRAST_FORMS}" * forms)


def _weights(node: ast.expr, cells: int) -> Array:
    """A linear expression's constant, then its weight on each cell."""
    match node:
        case ast.Name(name):
            return np.eye(1, cells + 1, 1 + int(name.removeprefix("cell")))[0]
        case ast.Constant(int() | float() as number):
            return np.eye(1, cells + 1)[0] * float(number)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _weights(operand, cells) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(first, operator, second):
            left, right = _weights(first, cells), _weights(second, cells)
            match operator, bool(left[1:].any()), bool(right[1:].any()):
                case ast.Add(), _, _:
                    return left + right
                case ast.Sub(), _, _:
                    return left - right
                case ast.Mult(), False, _:
                    return left[0] * right
                case ast.Mult(), _, False:
                    return left * right[0]
                case ast.Div(), _, False:
                    return left * (1 / float(right[0]))
    raise SyntaxError
