"""From estimates to what users get: the associations, the factors and the summary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import scipy

from unconfound import __version__
from unconfound.analysis import Outcome
from unconfound.blocks import Array
from unconfound.confounding import confounding_test
from unconfound.distributions import benjamini_hochberg, count_hits, inflation, null_share
from unconfound.inference import Tests, unadjusted_tests
from unconfound.reading import count_untested, untested_codes
from unconfound.study import SCALES, Study

FORMAT = 1
LARGELY_EXPLAINED = 4  # a variance inflation: the factors explain three quarters of the term


@dataclass(frozen=True)
class TermResult:
    """One hypothesis's rows of the associations table, and its entry in the summary."""

    name: str
    columns: dict[str, Array]
    summary: dict[str, Any]


def term_results(study: Study, outcomes: Iterable[Outcome], level: float) -> Iterator[TermResult]:
    """Test one hypothesis at a time, so that only its vectors are in memory."""
    for outcome in outcomes:
        # `map` keeps no item alive, so the rest of the unadjusted tests is freed at once.
        plain = map(
            attrgetter("effect", "p_value"), unadjusted_tests(outcome.stratum, outcome.projection)
        )
        yield from map(partial(_term_result, study, outcome, level), plain, outcome.tests())


def _term_result(
    study: Study, outcome: Outcome, level: float, unadjusted: tuple[Array, Array], tests: Tests
) -> TermResult:
    plain_effect, plain_p = unadjusted
    hypothesis = tests.hypothesis
    untested = np.isnan(tests.p_value)
    plain_effect[untested] = plain_p[untested] = np.nan
    fdr = benjamini_hochberg(tests.p_value)
    columns = {
        "effect": tests.effect,
        "se": tests.se,
        "statistic": tests.statistic,
        "df": np.where(untested, np.nan, tests.df)
        if untested.any()
        else tests.df.astype(float, copy=False),
        "p_value": tests.p_value,
        "fdr": fdr,
        "q_value": fdr * null_share(tests.p_value),
        "n": outcome.effects.n,
        "effect_unadjusted": plain_effect,
        "p_unadjusted": plain_p,
    }
    if study.values == "beta":
        columns["effect_beta"] = _methylation_difference(outcome, tests)
    p_value, variance_inflation = confounding_test(
        outcome.adjustment, outcome.stratum.design, hypothesis
    )
    summary = {
        "confounding_p": p_value,
        "variance_inflation": variance_inflation,
        "hits": int(np.count_nonzero(fdr <= level)),
        "hits_unadjusted": count_hits(plain_p, level),
        "lambda": inflation(tests.p_value),
        "lambda_unadjusted": inflation(plain_p),
        "k": outcome.adjustment.k,
        "stratum": outcome.stratum.name,
        "joint": hypothesis.joint,
    }
    return TermResult(hypothesis.name, columns, summary)


def _methylation_difference(outcome: Outcome, tests: Tests) -> Array:
    """The change in beta when the M value moves by the effect from the reference's fitted value."""
    if tests.hypothesis.baseline is None:
        return tests.effect
    start = outcome.projection.mean + outcome.effects.effect @ tests.hypothesis.baseline
    expit = scipy.special.expit
    return expit((start + tests.effect) * np.log(2)) - expit(start * np.log(2))


def factor_names(outcome: Outcome, strata: int) -> list[str]:
    prefix = f"{outcome.stratum.name}_" if strata > 1 else ""
    return [f"{prefix}factor_{i + 1}" for i in range(outcome.adjustment.k)]


def factor_columns(outcomes: list[Outcome]) -> dict[str, Array]:
    """Ĉ, one value per sample. A subject's factors are repeated for each of its samples."""
    columns: dict[str, Array] = {}
    for outcome in outcomes:
        hidden = outcome.adjustment.hidden(outcome.stratum.design) * outcome.adjustment.signs()
        if outcome.stratum.units is not None:
            hidden = hidden[outcome.stratum.units]
        columns |= dict(zip(factor_names(outcome, len(outcomes)), hidden.T))
    return columns


def summarise(
    study: Study, outcomes: list[Outcome], terms: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    first, account = outcomes[0], study.account
    tested = np.any([np.isfinite(outcome.effects.variance) for outcome in outcomes], axis=0)
    codes = untested_codes(study, first.effects)[~tested]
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


def _warnings(terms: dict[str, Any]) -> list[str]:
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
