"""One extreme value of a tested number is refused, and ordinary numbers are not."""

import numpy as np
import pytest
from support import assert_same, fit_toy, toy

from unconfound import InputError


def with_trait(values):
    matrix, samples = toy(n=len(values), k=0)
    return matrix[10:], samples.assign(crp=values)


EXTREME = np.r_[np.linspace(0.3, 2, 29), 40]


@pytest.mark.parametrize("estimate", ["total", "direct"])
@pytest.mark.parametrize(
    ("design", "test"), [("age + crp", "crp"), ("ns(crp, 3)", "crp"), ("group * crp", "group:crp")]
)
def test_an_extreme_value_is_named_with_the_ways_out(design, test, estimate):
    values = EXTREME if test == "crp" else np.r_[EXTREME[:-2], 9, 40]
    with pytest.raises(InputError, match=r"'s2[89]', where 'crp' is .*rank\(crp\).*`filter`"):
        fit_toy(*with_trait(values), design=design, test=test, estimate=estimate)


def test_an_extreme_subject_is_named_by_its_samples():
    matrix, samples = with_trait(np.repeat(EXTREME, 2))
    samples["donor"] = np.arange(60) // 2
    with pytest.raises(InputError, match="'s58', 's59', where 'crp' is 40"):
        fit_toy(matrix, samples, design="crp", test="crp", subject="donor")


def test_ranks_are_a_way_out():
    matrix, samples = with_trait(np.r_[0.3, EXTREME])
    matrix.iloc[:30, -1] += 4
    ranked = fit_toy(matrix, samples, design="rank(crp)", test="rank(crp)")
    assert ranked.summary["terms"]["rank(crp)"]["hits"] == 0
    by_hand = samples.assign(crp=np.r_[0.5, 0.5, 2:31] / 30)
    assert_same(
        ranked.associations, fit_toy(matrix, by_hand, design="crp", test="crp").associations
    )


@pytest.mark.parametrize(
    ("values", "design"),
    [
        (np.tile([0, 0.1, 1, 10, 100], 3), "crp"),
        ([0, 1, 2, 4, 8], "crp"),
        (np.arange(30) == 0, "I(crp * 1)"),
        (np.random.default_rng(0).normal(50, 10, 30), "bs(crp, df=5)"),
        (np.random.default_rng(0).normal(50, 10, 12), "poly(crp, 2)"),
    ],
)
def test_ordinary_numbers_run(values, design):
    frames = with_trait(np.array(values, dtype=float))
    assert fit_toy(*frames, design=design, test=design).summary["n_samples"] == len(values)


def test_an_untested_extreme_value_runs():
    assert fit_toy(*with_trait(EXTREME), design="crp + group").summary["n_samples"] == 30
