"""The offsets of intensities, under uneven material and changes that lean one way."""

import numpy as np
import pandas as pd
import pytest
from support import assert_same, fit_toy


def proteins(each, changed=0.0, limit=18, p=2000):
    """Group b has half the material, and faint values go undetected."""
    rng = np.random.default_rng(0)
    second, risen = np.repeat([0, 1], each), rng.random(p) < changed
    noise = rng.normal(size=(p, 2 * each)) * rng.lognormal(-1.2, 0.4, (p, 1))
    logs = rng.normal(20, 2, (p, 1)) + rng.normal(0, 0.3, 2 * each) - second + noise
    logs += np.outer(risen, second)
    samples = pd.DataFrame({"group": np.array(["a", "b"])[second]}).rename(index="s{}".format)
    values = pd.DataFrame(np.where(logs > limit, 2**logs, 0), columns=samples.index)
    return values.rename(index="p{}".format), samples, risen


def analyse(values, samples, **keys):
    return fit_toy(values, samples, values="intensity", design="group", **keys).associations


@pytest.mark.parametrize("estimate", ["total", "direct"])
def test_less_material_is_no_effect(estimate):
    values, samples, _ = proteins(6)
    found = analyse(values, samples, estimate=estimate)
    assert (found["fdr"] < 0.05).sum() <= 2 and abs(found["effect"].median()) < 0.04


@pytest.mark.parametrize("each", [3, 10, 50])
def test_a_third_that_rises_leaves_the_rest_at_zero(each):
    values, samples, risen = proteins(each, changed=1 / 3, limit=0)
    found = analyse(values, samples, estimate="total")
    assert abs(found["effect"][~risen].median()) < 0.04
    assert np.mean(~risen[found["fdr"] < 0.05]) < 0.08


def test_order_and_each_samples_amount_do_not_matter():
    values, samples, _ = proteins(5, changed=0.2)
    other = (values * np.geomspace(1, 500, 10)).iloc[::-1, ::-1]
    assert_same(analyse(values, samples), analyse(other, samples)[::-1], 1e-6)


def test_zeros_are_missing_and_effects_are_in_log2():
    values, samples, _ = proteins(5)
    found = analyse(values, samples, factors=0)
    assert_same(found, analyse(values.replace(0, np.nan), samples, factors=0))
    logs = np.log2(values.replace(0, np.nan)).dropna()
    plain = logs.iloc[:, 5:].mean(axis=1) - logs.iloc[:, :5].mean(axis=1)
    assert np.ptp(found.set_index("feature")["effect_unadjusted"][logs.index] - plain) < 1e-9


@pytest.mark.parametrize("limit", [18, 19.5])
def test_a_large_study_has_no_hits_near_the_limit_of_detection(limit):
    values, samples, _ = proteins(50, limit=limit)
    result = fit_toy(values, samples, values="intensity", design="group")
    found = result.associations
    assert (found["p_value"][found["n"] < 100].dropna() < 0.05).mean() < 0.08
    assert (found[["fdr", "fdr_total", "fdr_presence"]] < 0.05).sum().max() <= 3
    assert any("fewer faint values" in note for note in result.summary["notes"])


def test_groups_that_detect_alike_keep_all_their_values():
    values, samples, _ = proteins(20)
    samples["group"] = ["a", "b"] * 20
    assert list(analyse(values, samples)["n"]) == list((values > 0).sum(axis=1))
