"""What a study leaves. The tables, the exports and the report all read this."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from unconfound.matrix.blocks import Array, Rows
from unconfound.matrix.stores import Selected, keep
from unconfound.results.columns import Associations
from unconfound.results.summary import Summary, summarise, summarise_term
from unconfound.stats.analysis import Confounding, Outcome
from unconfound.stats.confounding import Adjustment
from unconfound.stats.distributions import benjamini_hochberg, null_share
from unconfound.stats.gaps import fill
from unconfound.stats.inference import Estimates, Tests, wald
from unconfound.study import Study


@dataclass(frozen=True)
class StudyResult:
    study: Study
    summary: Summary
    terms: dict[str, Associations]
    confounding: dict[str, Confounding]  # by term
    adjustments: list[Adjustment]  # one for each stratum
    factors: dict[str, Array]  # Ĉ, with a value for each sample
    tested: Array  # whether each feature has statistics

    def adjusted(self, features: Array) -> Array:
        """Y - L̂ Ĉᵀ for these features, in ascending order. Each keeps its mean and its gaps."""
        block = Selected(self.study.rows, features)[0 : len(features)]
        stratum, adjustment = self.study.strata[0], self.adjustments[0]
        design, hidden = stratum.design, stratum.per_sample(adjustment.hidden)
        filled = fill(stratum.view(block), design.adjusted(adjustment.hidden)).values
        loadings = filled @ adjustment.factors.vectors / np.sqrt(design.df)
        return block - loadings @ (hidden - hidden.mean(axis=0)).T


def conclude(
    study: Study, outcomes: list[Outcome], settings: dict[str, Any], path: str | None = None
) -> StudyResult:
    """Test one hypothesis at a time. With a `path`, only that one's vectors are in memory."""
    terms, confounding, summaries, factors = {}, {}, {}, dict[str, Array]()
    for outcome in outcomes:
        stratum, adjustment = outcome.stratum, outcome.adjustment
        for tests in outcome.tests():
            name = tests.hypothesis.name
            terms[name] = _associations(outcome, tests, study.values == "beta", path)
            confounding[name] = outcome.confounding(tests.hypothesis)
            summaries[name] = summarise_term(
                outcome, tests.hypothesis, terms[name], confounding[name], settings["fdr"]
            )
        prefix = f"{stratum.name}_" if len(outcomes) > 1 else ""
        hidden = stratum.per_sample(adjustment.hidden * adjustment.signs())
        factors |= {f"{prefix}factor_{i}": column for i, column in enumerate(hidden.T, 1)}
    tested = np.any([np.isfinite(outcome.effects.variance) for outcome in outcomes], axis=0)
    summary = summarise(study, outcomes[0], tested, summaries, settings)
    adjustments = [outcome.adjustment for outcome in outcomes]
    return StudyResult(study, summary, terms, confounding, adjustments, factors, tested)


def _associations(outcome: Outcome, tests: Tests, beta: bool, path: str | None) -> Associations:
    untested = np.isnan(tests.p_value)

    def masked(values: Array) -> Rows:
        return keep(np.where(untested, np.nan, values), path)

    unadjusted = Estimates.least_squares(outcome.stratum.design, outcome.projection)
    plain, fdr = wald(unadjusted, tests.hypothesis), benjamini_hochberg(tests.p_value)
    return Associations(
        effect=keep(tests.effect, path),
        se=keep(tests.se, path),
        statistic=keep(tests.statistic, path),
        df=masked(tests.df),
        p_value=keep(tests.p_value, path),
        fdr=keep(fdr, path),
        q_value=keep(fdr * null_share(tests.p_value), path),
        n=keep(outcome.effects.n, path),
        effect_unadjusted=masked(plain.effect),
        p_unadjusted=masked(plain.p_value),
        effect_beta=keep(_difference(outcome, tests), path) if beta else None,
    )


def _difference(outcome: Outcome, tests: Tests) -> Array:
    """The change in beta when the M value moves by the effect from the reference's fit."""
    effect, baseline = tests.effect, tests.hypothesis.baseline
    if baseline is None:
        return effect.copy()
    start = outcome.projection.mean + outcome.effects.effect @ baseline
    expit = scipy.special.expit
    return expit((start + effect) * np.log(2)) - expit(start * np.log(2))
