"""`summary.json`: a study's headline numbers, and the record of how they came about."""

from typing import Any, NotRequired, TypedDict

import numpy as np
import scipy

from unconfound import __version__
from unconfound.ingest.account import count_untested
from unconfound.matrix.blocks import Array
from unconfound.results.columns import Associations
from unconfound.stats.analysis import Confounding, Outcome
from unconfound.stats.distributions import count_hits, inflation
from unconfound.stats.projection import untested_codes
from unconfound.study import SCALES, Study
from unconfound.study.design import Hypothesis

FORMAT = 1
LARGELY_EXPLAINED = 4  # a variance inflation: the factors explain three quarters of the term

TermSummary = TypedDict(
    "TermSummary",
    {
        "confounding_p": float, "variance_inflation": float, "hits": int, "hits_unadjusted": int,
        "lambda": float | None, "lambda_unadjusted": float | None,
        "k": int, "stratum": str, "joint": bool,
    },
)  # fmt: skip


class Summary(TypedDict):
    format: int
    n_samples: int
    n_features: int
    k: int
    method: str
    scale: str
    terms: dict[str, TermSummary]
    warnings: list[str]
    left_out: dict[str, dict[str, str] | dict[str, int]]
    covariates: dict[str, str]
    notes: list[str]
    settings: dict[str, Any]
    versions: dict[str, str]
    inputs: NotRequired[dict[str, dict[str, str]]]  # each file's name and checksum


def summarise_term(
    outcome: Outcome, hypothesis: Hypothesis, found: Associations, link: Confounding, level: float
) -> TermSummary:
    p_value, plain = found.p_value[:], found.p_unadjusted[:]
    return {
        "confounding_p": link.p_value,
        "variance_inflation": link.variance_inflation,
        "hits": count_hits(p_value, level),
        "hits_unadjusted": count_hits(plain, level),
        "lambda": inflation(p_value),
        "lambda_unadjusted": inflation(plain),
        "k": outcome.adjustment.k,
        "stratum": outcome.stratum.name,
        "joint": hypothesis.joint,
    }


def summarise(
    study: Study,
    first: Outcome,
    tested: Array,
    terms: dict[str, TermSummary],
    settings: dict[str, Any],
) -> Summary:
    account, codes = study.account, untested_codes(study, first.effects)[~tested]
    return {
        "format": FORMAT,
        "n_samples": len(study.samples),
        "n_features": int(tested.sum()),
        "k": first.adjustment.k,
        "method": first.method,
        "scale": SCALES[study.values],
        "terms": terms,
        "warnings": _warnings(terms),
        "left_out": {"samples": account["samples"], "features": count_untested(codes)},
        "covariates": account["covariates"],
        "notes": account["notes"],
        "settings": settings,
        "versions": {
            "unconfound": __version__,
            "numpy": np.__version__,
            "scipy": scipy.__version__,
        },
    }


def _warnings(terms: dict[str, TermSummary]) -> list[str]:
    return [
        f"The hidden factors explain {1 - 1 / term['variance_inflation']:.0%} of {name} (variance "
        f"inflation {term['variance_inflation']:.1f}). If it drives them itself, as a knock-out or "
        "a tumour does, that part of its effect was removed as confounding, and the adjusted hits "
        "are only what is left. The data cannot tell the two apart. See the columns "
        "effect_unadjusted and p_unadjusted, and if you have negative control features, use "
        "method ruv4 with the setting controls."
        for name, term in terms.items()
        if term["variance_inflation"] >= LARGELY_EXPLAINED and not term["joint"]
    ]
