"""Pooled cohorts: their features joined by id, and the tables and summary of the pooled term."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from unconfound import __version__
from unconfound.errors import InputError, listing
from unconfound.matrix.blocks import Array, block_rows, each
from unconfound.results.cohorts import NUMBERS, Cohort, Match, match
from unconfound.results.columns import unused
from unconfound.results.features import SLICE_ROWS
from unconfound.results.summary import FORMAT
from unconfound.stats.distributions import benjamini_hochberg, inflation, null_share
from unconfound.stats.meta import combine, poolable_se
from unconfound.stats.moderation import Prior

KEY = "feature", "repeat"


@dataclass(frozen=True)
class Joined:
    """Cohorts x features, all turned the same way. NaN marks a feature that a cohort lacks."""

    ids: pl.Series
    places: list[Array]  # of each cohort's rows among the ids
    effect: Array
    se: Array
    df: Array
    n: Array  # over all cohorts
    warnings: list[str]


@dataclass(frozen=True)
class Pooled:
    associations: pl.DataFrame
    summary: dict[str, Any]
    effect: Array  # cohorts x features, as they were pooled
    se: Array

    def cohorts(self) -> Iterator[pl.DataFrame]:
        """What was pooled, row for row with the associations."""
        for start in range(0, len(self.associations), SLICE_ROWS):
            span = slice(start, start + SLICE_ROWS)
            numbers = [
                pl.Series(f"{label}_{name}", values[i, span], nan_to_null=True)
                for i, name in enumerate(self.summary["cohorts"])
                for label, values in (("effect", self.effect), ("se", self.se))
            ]
            yield pl.DataFrame([self.associations["feature"][span], *numbers])


def pool_cohorts(cohorts: Sequence[Cohort], term: str, level: float) -> Pooled:
    matches = match(cohorts, term)
    joined = _join(matches)
    priors = [Prior.behind(se**2, df) for se, df in zip(joined.se, joined.df)]
    names, step = pl.Series([cohort.name for cohort in cohorts]), block_rows(len(cohorts))

    def part(start: int) -> pl.DataFrame:
        effect, se, df = (x[:, start : start + step] for x in (joined.effect, joined.se, joined.df))
        se[:] = poolable_se(effect, se, df, priors)
        found = pl.DataFrame(vars(combine(effect, se)), nan_to_null=True)
        return found.with_columns(
            left_out=names.gather(found["left_out"].cast(pl.Int64)),
            studies=np.count_nonzero(~np.isnan(se), axis=0),
            direction=_directions(effect),
        )

    found = pl.concat(each(part, range(0, len(joined.ids), step)))
    table = found.select(
        joined.ids,
        "effect",
        "se",
        "p_value",
        *_error_rates(found["p_value"], ""),
        "studies",
        pl.Series("n", joined.n),
        "direction",
        *["i2", "q_heterogeneity", "p_heterogeneity", "tau2"],
        *["effect_random", "se_random", "p_random"],
        *_error_rates(found["p_random"], "_random"),
        *["effect_leave_one_out", "p_leave_one_out", "left_out"],
    )
    summary = _summarise(matches, term, level, joined, table)
    table = table.hstack(_annotation(matches, joined, table.columns))
    return Pooled(table, summary, joined.effect, joined.se)


def _join(matches: Sequence[Match]) -> Joined:
    known = pl.DataFrame(schema={"feature": pl.String, "repeat": pl.Int64})
    places, numbers = [], []
    for own in matches:
        rows = _estimates(own)
        if not (keys := rows.select(KEY)).equals(known):
            known = pl.concat([known, keys.join(known, KEY, "anti", maintain_order="left")])
            keys = keys.join(known.with_row_index(), KEY, "left", maintain_order="left")
        else:
            keys = keys.with_row_index()
        places.append(keys["index"].to_numpy().copy())
        numbers.append(np.array([rows[name].to_numpy() for name in NUMBERS]))

    # The rows of a repeated id can be paired only if all cohorts have the very same rows.
    same_rows = all(np.array_equal(own, places[0]) for own in places)
    later = known["repeat"].to_numpy() > 0
    effect, se, df = (np.empty((len(matches), len(known))) for _ in range(3))
    n, warnings = np.zeros(len(known), dtype=np.int64), []
    for i, (own, place) in enumerate(zip(matches, places)):
        values = numbers.pop(0)  # so that no cohort is held twice
        usable = np.isfinite(values[:2]).all(axis=0) & (values[1:] > 0).all(axis=0)
        if not same_rows and later[place].any():
            ids = known["feature"].gather(place)
            repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
            usable &= ids.is_unique().to_numpy()
            warnings.append(
                f"{own.cohort.name!r} repeats the ids {listing(repeated)}. Its rows for them are "
                "left out, since they cannot be paired with the other cohorts' rows."
            )
        for whole, column in zip((effect, se, df), (own.sign * values[0], *values[1:3])):
            whole[i] = np.nan
            whole[i, place[usable]] = column[usable]
        n[place[usable]] += values[3, usable].astype(np.int64)
    joined = Joined(known["feature"], places, effect, se, df, n, warnings)
    _check_shared(matches, joined)
    return joined


def _estimates(own: Match) -> pl.DataFrame:
    """A cohort's rows, each with the number of earlier rows that have its id."""
    rows = own.cohort.rows(
        own.term, pl.col("feature").fill_null(""), pl.col(NUMBERS).cast(pl.Float64)
    )
    distinct = rows["feature"].n_unique() == len(rows)
    repeat = pl.lit(0) if distinct else pl.int_range(pl.len()).over("feature")
    return rows.with_columns(repeat=repeat.cast(pl.Int64))


def _check_shared(matches: Sequence[Match], joined: Joined) -> None:
    seen = ~np.isnan(joined.se)
    shared = seen.sum(axis=0) > 1
    for own, has in zip(matches, seen):
        if not (has & shared).any():
            ours, theirs = (joined.ids.filter(rows).head(3) for rows in (has, ~has))
            raise InputError(
                f"{own.cohort.name!r} shares no tested feature with the other cohorts. Its ids are "
                f"like {listing(ours)}, and theirs like {listing(theirs)}. Give all the same kind "
                "of id: see `feature_id`."
            )


def _directions(effect: Array) -> pl.Series:
    marks = np.select([effect > 0, effect < 0, effect == 0], [b"+", b"-", b"0"], b"?")
    return pl.Series(np.ascontiguousarray(marks.T).view(f"S{len(effect)}")[:, 0]).cast(pl.String)


def _error_rates(p_value: pl.Series, suffix: str) -> list[pl.Series]:
    fdr = benjamini_hochberg(p := p_value.to_numpy())
    rates = {"fdr": fdr, "q_value": fdr * null_share(p)}
    return [pl.Series(name + suffix, values, nan_to_null=True) for name, values in rates.items()]


def _annotation(matches: Sequence[Match], joined: Joined, taken: list[str]) -> list[pl.Series]:
    """That of the first cohort which has any."""
    annotation = pl.exclude("feature", "term", *NUMBERS)
    for own, place in zip(matches, joined.places):
        if own.cohort.table.select(annotation).collect_schema():
            rows = np.full(len(joined.ids), np.nan)
            rows[place] = np.arange(len(place))
            index = pl.Series(rows, nan_to_null=True).cast(pl.Int64)
            found = own.cohort.rows(own.term, annotation)
            return [column.gather(index).alias(unused(column.name, taken)) for column in found]
    return []


def _summarise(
    matches: Sequence[Match], term: str, level: float, joined: Joined, table: pl.DataFrame
) -> dict[str, Any]:
    first, hits = matches[0], table.filter(pl.col("fdr") <= level)
    cohorts = {
        own.cohort.name: {
            "term": own.term,
            "turned": own.sign < 0,
            "n_samples": own.cohort.summary["n_samples"],
            "n_features": int(np.count_nonzero(~np.isnan(se))),
            "method": own.cohort.method,
            "design": own.cohort.summary["settings"]["design"],
            "format": own.cohort.summary["format"],
            "lambda": own.cohort.summary["terms"][own.term]["lambda"],
        }
        for own, se in zip(matches, joined.se)
    }
    shared = table["p_heterogeneity"].to_numpy()
    return {
        "format": FORMAT,
        "term": term,
        "levels": list(first.cohort.sides(first.term)[:: first.sign]),
        "estimate": first.cohort.estimate,
        "scale": first.cohort.summary["scale"],
        "fdr": level,
        "n_features": table["p_value"].count(),
        "n_features_in_all": int((table["studies"] == len(matches)).sum()),
        "hits": len(hits),
        "hits_random": int((table["fdr_random"] <= level).sum()),
        "hits_leave_one_out": int((hits["p_leave_one_out"] <= 0.05).sum()),
        "heterogeneous": int(np.count_nonzero(benjamini_hochberg(shared) <= level)),
        "lambda": inflation(table["p_value"].to_numpy()),
        "cohorts": cohorts,
        "warnings": [*joined.warnings, *_doubts(matches, joined)],
        "versions": {"unconfound": __version__},
    }


def _doubts(matches: Sequence[Match], joined: Joined) -> Iterator[str]:
    cohorts = [own.cohort for own in matches]
    for cohort, place in zip(cohorts, joined.places):
        if len(place) < cohort.summary["n_features"]:
            yield (
                f"{cohort.name!r} has {len(place):,} rows of the {cohort.summary['n_features']:,} "
                "that were tested. If they were chosen by their results, the pooled ones are "
                "biased: use the whole table."
            )
    for one, other in combinations(cohorts, 2):
        ours, theirs = (c.summary.get("inputs", {}).get("matrix") for c in (one, other))
        if ours and ours == theirs and (both := one.samples & other.samples):
            yield (
                f"{one.name!r} and {other.name!r} both use {listing(sorted(both))} of one matrix. "
                "Samples that count twice make the p-values too small: `filter` them out of one."
            )
    if len(methods := dict.fromkeys(cohort.method for cohort in cohorts)) > 1:
        yield f"The cohorts were adjusted by different methods: {listing(methods)}."
