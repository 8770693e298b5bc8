"""From estimates to what users get: the associations, the factors and the summary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import scipy

from unconfound import __version__
from unconfound.stats.analysis import Outcome
from unconfound.matrix.blocks import Array
from unconfound.stats.confounding import confounding_test
from unconfound.stats.distributions import benjamini_hochberg, count_hits, inflation, null_share
from unconfound.stats.inference import Tests, unadjusted_tests
from unconfound.ingest.account import count_untested
from unconfound.stats.projection import untested_codes
from unconfound.study import SCALES, Study

FORMAT = 1
LARGELY_EXPLAINED = 4  # a variance inflation: the factors explain three quarters of the term


@dataclass(frozen=True)
class TermResult:
    """One hypothesis's rows of the associations table, and its entry in the summary."""

    outcome: Outcome
    tests: Tests
    fdr: Array
    null_share: float
    plain_effect: Array
    plain_p: Array
    beta: bool

    @property
    def name(self) -> str:
        return self.tests.hypothesis.name

    def columns(self, rows: slice | Array) -> dict[str, Array]:
        tests = self.tests
        columns = {
            "effect": tests.effect[rows],
            "se": tests.se[rows],
            "statistic": tests.statistic[rows],
            "df": np.where(np.isnan(tests.p_value[rows]), np.nan, tests.df[rows]),
            "p_value": tests.p_value[rows],
            "fdr": self.fdr[rows],
            "q_value": self.fdr[rows] * self.null_share,
            "n": self.outcome.effects.n[rows],
            "effect_unadjusted": self.plain_effect[rows],
            "p_unadjusted": self.plain_p[rows],
        }
        return columns | {"effect_beta": self._difference(rows)} if self.beta else columns

    def summary(self, level: float) -> dict[str, Any]:
        stratum, adjustment = self.outcome.stratum, self.outcome.adjustment
        hypothesis = self.tests.hypothesis
        p_value, variance_inflation = confounding_test(adjustment, stratum.design, hypothesis)
        return {
            "confounding_p": p_value,
            "variance_inflation": variance_inflation,
            "hits": int(np.count_nonzero(self.fdr <= level)),
            "hits_unadjusted": count_hits(self.plain_p, level),
            "lambda": inflation(self.tests.p_value),
            "lambda_unadjusted": inflation(self.plain_p),
            "k": adjustment.k,
            "stratum": stratum.name,
            "joint": hypothesis.joint,
        }

    def _difference(self, rows: slice | Array) -> Array:
        """The change in beta when the M value moves by the effect from the reference's fit."""
        effect, baseline = self.tests.effect[rows], self.tests.hypothesis.baseline
        if baseline is None:
            return effect.copy()
        start = self.outcome.projection.mean[rows] + self.outcome.effects.effect[rows] @ baseline
        expit = scipy.special.expit
        return expit((start + effect) * np.log(2)) - expit(start * np.log(2))


def term_results(study: Study, outcomes: Iterable[Outcome]) -> Iterator[TermResult]:
    """Test one hypothesis at a time, so that only its vectors are in memory."""
    for outcome in outcomes:
        # `map` keeps no item alive, so the rest of the unadjusted tests is freed at once.
        plain = map(
            attrgetter("effect", "p_value"), unadjusted_tests(outcome.stratum, outcome.projection)
        )
        for (effect, p), tests in zip(plain, outcome.tests()):
            untested = np.isnan(tests.p_value)
            effect[untested] = p[untested] = np.nan
            fdr, share = benjamini_hochberg(tests.p_value), null_share(tests.p_value)
            yield TermResult(outcome, tests, fdr, share, effect, p, study.values == "beta")


def factor_columns(outcomes: list[Outcome]) -> dict[str, Array]:
    """Ĉ, one value per sample."""
    columns: dict[str, Array] = {}
    for outcome in outcomes:
        stratum, adjustment = outcome.stratum, outcome.adjustment
        prefix = f"{stratum.name}_" if len(outcomes) > 1 else ""
        hidden = stratum.per_sample(adjustment.hidden(stratum.design) * adjustment.signs())
        columns |= {f"{prefix}factor_{i}": column for i, column in enumerate(hidden.T, 1)}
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
