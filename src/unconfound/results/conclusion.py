"""What a study leaves. The tables, the exports and the report all read this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from unconfound.matrix.blocks import Array, Rows
from unconfound.matrix.stores import Selected, keep
from unconfound.results.columns import Associations, unused
from unconfound.results.summary import Summary, summarise, summarise_term
from unconfound.stats.analysis import Confounding, Outcome
from unconfound.stats.confounding import Adjustment
from unconfound.stats.distributions import benjamini_hochberg, null_share
from unconfound.stats.gaps import fill
from unconfound.stats.inference import Tests
from unconfound.stats.presence import Presence, depths, presence_test
from unconfound.stats.projection import untested_codes
from unconfound.study import Stratum, Study


@dataclass(frozen=True)
class Fitted:
    """One estimate's factors in one stratum."""

    stratum: Stratum  # with the samples weighted as the estimate weighs them
    adjustment: Adjustment

    @cached_property
    def signs(self) -> Array:
        return self.adjustment.signs()

    @property
    def factors(self) -> Array:
        """Ĉ, with a row for each sample."""
        return self.stratum.per_sample(self.adjustment.hidden * self.signs)

    @property
    def weights(self) -> Array:
        return self.stratum.per_sample(np.ones(len(self.stratum.design.matrix))) ** -2


@dataclass(frozen=True)
class StudyResult:
    study: Study
    summary: Summary
    terms: dict[str, Associations]
    confounding: dict[str, Confounding]  # by term
    hidden: list[Fitted]  # by stratum: the hidden factors, which the direct effect removes
    removed: list[Fitted]  # by stratum: what the study's own estimate removes
    tested: Array  # whether each feature has statistics

    @property
    def method(self) -> str:
        """The one behind the main columns."""
        return "total" if self.summary["estimate"] == "total" else self.summary["method"]

    @property
    def factors(self) -> dict[str, Array]:
        return _factor_columns(self.hidden)

    @property
    def covariates(self) -> dict[str, Array]:
        """With the `weights`, least squares on these gives the effects."""
        # Centred and scaled, which changes no effect, and helps count models to converge.
        factors = {
            name: (c - c.mean()) / c.std() for name, c in _factor_columns(self.removed).items()
        }
        known = self.study.covariates.items()
        return {unused(name, ["sample", *factors]): column for name, column in known} | factors

    @property
    def weights(self) -> dict[str, Array]:
        return {f"{prefix}weight": fitted.weights for prefix, fitted in _prefixed(self.removed)}

    def adjusted(self, features: Array) -> Array:
        """Y - L̂ Ĉᵀ for these features, in ascending order. Each keeps its mean and its gaps."""
        block = Selected(self.study.rows, features)[0 : len(features)]
        stratum, adjustment = self.removed[0].stratum, self.removed[0].adjustment
        design, hidden = stratum.design, stratum.per_sample(adjustment.hidden)
        filled = fill(stratum.view(block), design.adjusted(adjustment.hidden)).values
        loadings = filled @ adjustment.factors.vectors / np.sqrt(design.df)
        return block - loadings @ (hidden - hidden.mean(axis=0)).T


def _prefixed(strata: list[Fitted]) -> list[tuple[str, Fitted]]:
    return [(f"{fitted.stratum.name}_" if len(strata) > 1 else "", fitted) for fitted in strata]


def _factor_columns(strata: list[Fitted]) -> dict[str, Array]:
    return {
        f"{prefix}factor_{number}": column
        for prefix, fitted in _prefixed(strata)
        for number, column in enumerate(fitted.factors.T, 1)
    }


def conclude(
    study: Study,
    direct: list[Outcome],
    total: list[Outcome],
    settings: dict[str, Any],
    path: str | None = None,
) -> StudyResult:
    """Test one hypothesis at a time. With a `path`, only that one's vectors are in memory."""
    asked, other = (total, direct) if settings["estimate"] == "total" else (direct, total)
    beside = "direct" if asked is total else "total"
    terms, confounding, summaries = {}, {}, {}
    depth, tested = _depths(study, direct[0]), np.zeros(study.rows.shape[0], dtype=bool)
    for main, second, hidden in zip(asked, other, direct):
        others, unadjusted = second.tests(), main.unadjusted_tests()
        for hypothesis, tests in zip(hidden.adjustment.design.hypotheses, main.tests()):
            columns = _main_columns(main, tests, study.values == "beta", path)
            columns |= _beside(next(unadjusted), "unadjusted", path)
            tested |= ~np.isnan(tests.p_value)
            if depth is not None:
                seen = presence_test(
                    study.rows, study.measured, depth, main.evidence.stratum, hypothesis
                )
                columns |= _beside(seen, "presence", path, seen.fdr)
            name, found = hypothesis.name, columns | _beside(next(others), beside, path)
            terms[name], confounding[name] = Associations(**found), hidden.confounding(hypothesis)
            summaries[name] = summarise_term(
                hidden, hypothesis, terms[name], confounding[name], settings
            )
    untested = untested_codes(study, direct[0].evidence.projection, tested)[~tested]
    summary = summarise(study, direct, untested, summaries, settings)
    fitted = [[Fitted(o.stratum, o.adjustment) for o in outcomes] for outcomes in (direct, asked)]
    return StudyResult(study, summary, terms, confounding, fitted[0], fitted[1], tested)


def _depths(study: Study, outcome: Outcome) -> Array | None:
    """Gaps are tested in intensities, also if they come logged. A failed probe means nothing."""
    gaps = (
        outcome.evidence.projection.n[study.measured] < len(outcome.adjustment.design.matrix)
    ).any()
    wanted = study.values == "intensity" or (study.values == "continuous" and gaps)
    return depths(study.rows, study.measured) if wanted else None


def _main_columns(outcome: Outcome, tests: Tests, beta: bool, path: str | None) -> dict[str, Rows]:
    fdr = benjamini_hochberg(tests.p_value)
    columns = {
        "effect": tests.effect,
        "se": tests.se,
        "statistic": tests.statistic,
        "df": np.where(np.isnan(fdr), np.nan, tests.df),
        "p_value": tests.p_value,
        "fdr": fdr,
        "q_value": fdr * null_share(tests.p_value),
        "n": outcome.effects.n,
    }
    if beta:
        columns["effect_beta"] = _difference(outcome, tests)
    return {name: keep(values, path) for name, values in columns.items()}


def _beside(
    tests: Tests | Presence, label: str, path: str | None, fdr: Array | None = None
) -> dict[str, Rows]:
    fdr = benjamini_hochberg(tests.p_value) if fdr is None else fdr
    columns = {"effect": tests.effect, "p": tests.p_value, "fdr": fdr}
    return {f"{name}_{label}": keep(values, path) for name, values in columns.items()}


def _difference(outcome: Outcome, tests: Tests) -> Array:
    """The change in beta when the M value moves by the effect from the reference's fit."""
    effect, baseline = tests.effect, tests.hypothesis.baseline
    if baseline is None:
        return effect.copy()
    start = outcome.evidence.projection.mean + outcome.effects.effect @ baseline
    expit = scipy.special.expit
    return expit((start + effect) * np.log(2)) - expit(start * np.log(2))
