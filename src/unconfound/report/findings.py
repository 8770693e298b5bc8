"""A study's results, as the report reads them from its files."""

import csv
from dataclasses import dataclass
from typing import Any

from unconfound.files import read_json

LEAST_EXPLAINED = 0.1  # a column that explains less of a factor does not name it


@dataclass(frozen=True)
class Findings:
    name: str
    summary: dict[str, Any]
    overviews: dict[str, Any]  # by term
    strata: list[dict[str, Any]]
    comparison: list[dict[str, str]]

    @classmethod
    def read(
        cls, name: str, summary: str, overviews: str, strata: str, comparison: str | None = None
    ) -> "Findings":
        rows = []
        if comparison:
            with open(comparison, encoding="utf-8", newline="") as file:
                rows = list(csv.DictReader(file, delimiter="\t"))
        return cls(name, read_json(summary), read_json(overviews), read_json(strata), rows)

    @property
    def plotted(self) -> list[str]:
        return [term for term, overview in self.overviews.items() if "adjusted" in overview]


def lookalikes(stratum: dict[str, Any]) -> list[list[tuple[str, float]]]:
    """For each factor, the sheet's columns that clearly go with it, with their R², best first."""
    sheet = stratum["sheet"]
    return [
        sorted(
            (
                (column, shares[factor])
                for column, shares in sheet["explained"].items()
                if sheet["clear"][column][factor] and shares[factor] >= LEAST_EXPLAINED
            ),
            key=lambda pair: -pair[1],
        )[:4]
        for factor in range(stratum["k"])
    ]
