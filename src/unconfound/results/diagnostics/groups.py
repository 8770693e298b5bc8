"""The gene sets and the regions in brief."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
import scipy

from unconfound.matrix.blocks import Array
from unconfound.results.conclusion import StudyResult
from unconfound.results.regions import find_sites
from unconfound.stats.regions import LARGEST_GAP

TOP, DRAWN, MOST_SITES = 25, 4, 200
Row = dict[str, str | float | None]


@dataclass(frozen=True)
class Profile:
    """The groups' adjusted means at the sites in and around a region."""

    title: str
    bounds: tuple[int, int]
    positions: Array
    means: dict[str, Array]


@dataclass(frozen=True)
class Top:
    tested: int
    hits: int
    rows: list[Row]
    profiles: list[Profile] = field(default_factory=list)


@dataclass(frozen=True)
class GroupFindings:
    terms: dict[str, Top]
    factors: list[Row] = field(default_factory=list)  # the sets that describe them


def tops(table: pl.DataFrame, level: float) -> dict[str, Top]:
    terms = table.drop_nulls("p_value").partition_by("term", as_dict=True, include_key=False)
    return {
        str(name): Top(
            len(own),
            int((own["fdr"] <= level).sum()),
            own.bottom_k(TOP, by="p_value").sort("p_value").to_dicts(),
        )
        for (name,), own in terms.items()
    }


def describe_regions(
    result: StudyResult, regions: pl.DataFrame, features: pl.LazyFrame
) -> GroupFindings:
    terms, sites = tops(regions, result.summary["settings"]["fdr"]), find_sites(features)
    sites = sites.filter(result.tested[sites["row"].to_numpy()])
    for name, top in terms.items():
        groups = _groups(result, name)
        for region in top.rows[: min(top.hits, DRAWN)]:
            chromosome, start, end = (
                region["chr"],
                int(region["start"] or 0),
                int(region["end"] or 0),
            )
            near = pl.col("pos").is_between(start - LARGEST_GAP, end + LARGEST_GAP)
            own = (
                sites.filter(near, chr=chromosome)
                .bottom_k(MOST_SITES, by=(pl.col("pos") - start).abs())
                .sort("row")
            )
            values = np.ma.masked_invalid(result.adjusted(own["row"].to_numpy()))[
                own["pos"].arg_sort().to_numpy()
            ]
            means = {
                label: values[:, kept].mean(axis=1).filled(np.nan) for label, kept in groups.items()
            }
            if result.study.values == "beta":
                means = {label: scipy.special.expit(m * np.log(2)) for label, m in means.items()}
            title = f"{chromosome}:{start:,}-{end:,} {region.get('genes') or ''}"
            top.profiles.append(Profile(title, (start, end), own["pos"].sort().to_numpy(), means))
    return GroupFindings(terms)


def _groups(result: StudyResult, name: str) -> dict[str, Array]:
    """The levels that a term is about; or else the samples low and high in it."""
    design, sides = result.study.design, result.study.design.named(name).sides
    for label in result.study.labels:
        if name.partition("[")[0] == label.name or (sides and {*sides} <= {*label.levels}):
            return {level: label.codes == i for i, level in enumerate(label.levels)}
    score = design.matrix[:, design.tested] @ design.named(name).contrast[0]
    high = score > score.mean()
    return {f"low in {name}": ~high, f"high in {name}": high}
