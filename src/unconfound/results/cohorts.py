"""A study's results as a cohort to pool: reading them, and finding what they say of a term."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from unconfound.errors import InputError, listing, suggestion
from unconfound.files import read_json
from unconfound.results.columns import Associations
from unconfound.results.tsv import as_given

NUMBERS = "effect", "se", "df", "n"
UNPOOLED = [field.name for field in fields(Associations) if field.name not in NUMBERS]
REFERENCE = re.compile(r"categorical: (.*?) \(\d+\), ", re.DOTALL)
WHOLE_FOLDER = "Name a study of the config, or one study's results folder as unconfound wrote it."


@dataclass(frozen=True)
class Cohort:
    name: str
    summary: dict[str, Any]  # of any format
    table: pl.LazyFrame  # feature, term, the NUMBERS and the annotation, with text as it really is
    samples: frozenset[str] = frozenset()

    @property
    def estimate(self) -> str:
        return self.summary.get("estimate", "direct")  # the only one in format 1

    @property
    def method(self) -> str:
        return "total" if self.estimate == "total" else self.summary["method"]

    def rows(self, term: str, *columns: pl.Expr) -> pl.DataFrame:
        try:
            wanted = self.table.filter(pl.col("term") == term).select(*columns)
            return wanted.collect(engine="streaming")
        except pl.exceptions.PolarsError as error:
            raise _unreadable(f"{self.name}: associations.tsv", error) from None

    def references(self, term: str) -> dict[str, str]:
        """The reference level of each categorical column in a coefficient's name."""
        return {
            column: found[1]
            for column, text in self.summary["covariates"].items()
            if f":{column}[" in f":{term}".replace("`", "") and (found := REFERENCE.match(text))
        }

    def sides(self, term: str) -> tuple[str, ...]:
        """If the term compares two levels: the one, and its reference."""
        if "levels" in (found := self.summary["terms"][term]):
            return tuple(found["levels"])
        if contrast := self.summary["settings"]["contrasts"].get(term):  # format 1 from here on
            return tuple(map(str, contrast[1:]))
        column, level = _parts(term)
        reference = self.references(term).get(column.strip("`"))
        return (level, reference) if reference is not None and "]:" not in level else ()

    def meaning(self, term: str) -> str:
        """What two cohorts' terms must share, besides their name, to be the same."""
        if sides := self.sides(term):
            return " against ".join(map(repr, sides))
        if contrast := self.summary["settings"]["contrasts"].get(term):
            return "".join(contrast.split())
        references = sorted(self.references(term).values())
        return f"relative to {listing(references)}" if references else "a slope"


@dataclass(frozen=True)
class Match:
    """A cohort's own name for the pooled term, and the sign that turns it the same way."""

    cohort: Cohort
    term: str
    sign: int


def read_cohorts(folders: dict[str, str]) -> list[Cohort]:
    """Open results folders, by the cohorts' names."""
    known: dict[str, str] = {}
    for name, folder in folders.items():
        if (first := known.setdefault(os.path.realpath(folder), name)) != name:
            raise InputError(f"{first!r} and {name!r} are the same folder. Remove one of them.")
    return [_read(name, folder) for name, folder in folders.items()]


def _read(name: str, folder: str) -> Cohort:
    for file in "summary.json", "associations.tsv":
        if not os.path.isfile(f"{folder}/{file}"):
            raise InputError(f"{folder}: there is no {file} here. {WHOLE_FOLDER}")
    try:
        summary = read_json(f"{folder}/summary.json")
    except ValueError as error:
        raise _unreadable(f"{folder}/summary.json", error) from None
    keys = {"format", "n_samples", "n_features", "method", "scale", "terms", "covariates"}
    if not (isinstance(summary, dict) and summary.keys() >= keys | {"settings"}):
        raise InputError(f"{folder}/summary.json: this is not a study's summary. {WHOLE_FOLDER}")

    def scan(file: str) -> pl.LazyFrame:
        text = pl.scan_csv(f"{folder}/{file}", separator="\t", infer_schema=False, glob=False)
        text = text.drop(UNPOOLED, strict=False)
        return text.with_columns(as_given(pl.exclude(NUMBERS)))

    try:
        (table := scan("associations.tsv")).select("feature", "term", *NUMBERS).collect_schema()
        samples = frozenset[str]()
        if os.path.isfile(f"{folder}/factors.tsv"):
            samples = frozenset(scan("factors.tsv").select("sample").collect()["sample"])
    except pl.exceptions.PolarsError as error:
        raise _unreadable(folder, error) from None
    return Cohort(name, summary, table, samples)


def _unreadable(place: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"{place}: cannot be read ({cause}). Copy or make these results again.")


def match(cohorts: Sequence[Cohort], term: str) -> list[Match]:
    """Find the term in each cohort, and refuse cohorts whose effects cannot be compared."""
    _check_alike(cohorts)
    lead = next((Match(c, term, 1) for c in cohorts if term in c.summary["terms"]), None)
    if lead is None:  # every cohort may have the other reference
        first, level = cohorts[0], _parts(term)[1]
        turned = [name for name in _kin(first, term) if first.sides(name)[1:] == (level,)]
        if len(turned) != 1:
            raise _absent(first, term)
        lead = Match(first, turned[0], -1)
    return [_find(cohort, term, lead) for cohort in cohorts]


def _check_alike(cohorts: Sequence[Cohort]) -> None:
    first = cohorts[0]
    for cohort in cohorts:
        if cohort.method == "adaptive":
            raise InputError(
                f"{cohort.name!r} has `method: adaptive`, whose effects are unbiased only on "
                "average over features, so they cannot be pooled. Analyse it with `calibrated`."
            )
        if (scale := cohort.summary["scale"]) != first.summary["scale"]:
            raise InputError(
                f"the scales differ: {first.name!r} is in {first.summary['scale']}, and "
                f"{cohort.name!r} in {scale}. Pool cohorts with the same `values`."
            )
        if cohort.estimate != first.estimate:
            raise InputError(
                f"the estimates differ: {first.name!r} has the {first.estimate} effect, and "
                f"{cohort.name!r} the {cohort.estimate} effect. Give all the same `estimate`."
            )


def _find(cohort: Cohort, term: str, lead: Match) -> Match:
    terms, wanted = cohort.summary["terms"], lead.cohort.sides(lead.term)[:: lead.sign]
    if term in terms and terms[term]["joint"]:
        single = [name for name in terms if not terms[name]["joint"]]
        raise InputError(
            f"in {cohort.name!r}, {term!r} is a joint test, which has no effect to pool. Name one "
            f"coefficient or contrast, such as {listing(single)}."
        )
    for name in _kin(cohort, term):
        for sign in 1, -1:
            if wanted and cohort.sides(name)[::sign] == wanted:
                return Match(cohort, name, sign)
    if term not in terms:
        raise _absent(cohort, term)
    if (own := cohort.meaning(term)) != (theirs := lead.cohort.meaning(lead.term)):
        raise InputError(
            f"{term!r} is {theirs} in {lead.cohort.name!r}, but {own} in {cohort.name!r}. Give "
            "both the same `levels`, or the same entry under `contrasts`."
        )
    return Match(cohort, term, 1)


def _parts(term: str) -> tuple[str, str]:
    column, _, level = term.partition("[")
    return column, level.removesuffix("]")


def _kin(cohort: Cohort, term: str) -> list[str]:
    """The term itself, and the other coefficients of its column."""
    start = f"{_parts(term)[0]}[" if "[" in term else ()
    return [name for name in cohort.summary["terms"] if name == term or name.startswith(start)]


def _absent(cohort: Cohort, term: str) -> InputError:
    return InputError(
        f"{cohort.name!r} has no term {term!r}, nor the same comparison the other way round. "
        f"{suggestion(term, cohort.summary['terms'])} Cohorts must spell the column and its "
        "levels alike."
    )
