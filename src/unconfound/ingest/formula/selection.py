"""Which samples take part: the `filter` and `levels` settings, and gaps in the covariates."""

from collections.abc import Iterable

import numpy as np

from unconfound.config.settings import Range
from unconfound.ingest.formula.covariates import Covariates
from unconfound.ingest.formula.levels import check_spelling, find_level


def select(covariates: Covariates, needed: Iterable[str]) -> dict[int, str]:
    """Return the reason for each sheet row that is left out."""
    options, sheet = covariates.options, covariates.sheet
    reasons: dict[int, str] = {}

    def remaining() -> list[int]:
        return [row for row in covariates.rows if row not in reasons]

    for setting, rules in ("filter", options.filter), ("levels", options.levels):
        for name, rule in rules.items():
            cells, rows = sheet.column(name, setting), remaining()
            if isinstance(rule, Range):
                values = covariates.numbers(name, rows)
                kept = values >= (-np.inf if rule.min is None else rule.min)
                kept &= values <= (np.inf if rule.max is None else rule.max)
            else:
                wanted = [find_level(level, cells, f"{setting}: {name}") for level in rule]
                check_spelling(sheet.name, name, {cells[row] for row in rows}, wanted)
                kept = np.array([cells[row] in wanted for row in rows], dtype=bool)
            for row in np.array(rows, dtype=int)[~kept]:
                reasons[int(row)] = f"{name} is {cells[row] or 'missing'}, outside `{setting}`"
    for name in needed:
        reasons |= dict.fromkeys(covariates.missing(name, remaining()), f"{name} is missing")
    return reasons
