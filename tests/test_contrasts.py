"""Expressions over levels, single coefficients, a least effect, and designs that are too large."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, fit_toy, run_r, table, toy, write_toy

from unconfound import InputError

matrix, samples = toy(n=36)
CROSSED = {"design": "site * group", "test": "x"}


def effect(expression, sheet=samples, **keys):
    keys = CROSSED | {"contrasts": {"x": expression}, "method": "none"} | keys
    return fit_toy(matrix, sheet, **keys).associations["effect"]


def test_contrasts_and_a_least_effect_match_limma(tmp_path):
    write_toy(tmp_path, frames=(matrix, samples))
    run_r(
        tmp_path,
        """s <- read.delim("toy.samples.tsv"); cell <- factor(paste0(s$site, s$group))
        x <- model.matrix(~ 0 + cell); colnames(x) <- levels(cell)
        c <- makeContrasts((btreated + ctreated - bcontrol - ccontrol) / 2, levels = x)
        fit <- contrasts.fit(lmFit(read.delim("toy.tsv", row.names = 1), x), c)
        t <- treat(fit, lfc = 0.5)
        out <- data.frame(p = eBayes(fit)$p.value[, 1], treat = t$p.value[, 1], t = t$t[, 1])
        write.table(out, "r.tsv", sep = "\\t")""",
    )
    expression = "(site[b]:group[treated] + site[c]:group[treated] - site[b] - site[c]) / 2"
    keys, expected = (
        CROSSED | {"contrasts": {"x": expression}, "factors": 0},
        table(tmp_path / "r.tsv"),
    )
    plain, least = (fit_toy(matrix, samples, **keys, min_effect=m).associations for m in (0, 0.5))
    np.testing.assert_allclose(plain["p_value"], expected["p"], rtol=1e-6)
    np.testing.assert_allclose(
        least[["p_value", "p_total", "p_unadjusted"]].T, [expected["treat"]] * 3, rtol=1e-6
    )
    np.testing.assert_allclose(least["statistic"], expected["t"], atol=1e-6)


@given(st.lists(st.integers(-9, 9), min_size=5, max_size=5).filter(any))
def test_an_expression_weights_the_cells_means(weights):
    means = matrix.T.groupby([samples["site"], samples["group"]]).mean()
    weights = [*weights, -sum(weights)]
    parts = [f"{w} * group[{g}] : site[{s}]" for w, (s, g) in zip(weights, means.index)]
    np.testing.assert_allclose(effect(" + ".join(parts)), weights @ means, atol=1e-9)


@pytest.mark.parametrize("estimate", ["total", "direct"])
def test_an_effect_within_a_level_equals_a_change_of_reference(estimate):
    keys = {"design": "site * group", "test": ["site", "group", "site:group"], "estimate": estimate}
    within = {"x": "group[treated]:site[c] - group[control]:site[c]"}
    named = fit_toy(matrix, samples, **keys, contrasts=within).associations
    moved = fit_toy(matrix, samples, **keys, levels={"site": ["c", "a", "b"]}).associations
    assert_same(named[named["term"] == "x"], moved[moved["term"] == "group[treated]"], 1e-6)


def test_a_slope_within_a_level():
    treated = samples.query("group == 'treated'")
    expected = np.polyfit(treated["age"], matrix[treated.index].T, 1)[0]
    np.testing.assert_allclose(
        effect("10 * age:group[treated]", design="age * group"), 10 * expected
    )


def test_levels_are_text():
    sheet = samples.replace({"a": "CD4-", "b": "CD4+", "c": "x] - (1"}).rename(
        columns={"site": "t(4;11)"}
    )
    found = effect("t(4;11)[CD4+]-`t(4;11)`[x] - (1]", sheet, design="t(4;11)")
    np.testing.assert_allclose(found, effect(["site", "b", "c"], design="site"))


def test_a_coefficient_can_be_tested_alone():
    one, whole = (
        fit_toy(matrix, samples, design="site", test=t).associations for t in ("site[c]", "site")
    )
    assert_same(one, whole[whole["term"] == "site[c]"])
    with pytest.raises(InputError, match=r"Did you mean 'site\[c\]'"):
        fit_toy(matrix, samples, design="site", test="site[C]")


@pytest.mark.parametrize(
    ("contrast", "words"),
    [
        (["site", "b"], r"(?s)is not a contrast.*\[time, Day8, Day0\].*/ 2 - time"),
        ({"site": "b"}, "These forms work"),
        ("b - a", "(?s)'b' is not a level of the design.*These forms work"),
        ("site[b] - site[A]", r"Did you mean 'site\[a\]'"),
        ("site[b] + site[c] - site[a]", "weights add up to 1"),
        ("site[b] - site[b]", "two sides must differ"),
        ("site[b] * site[c]", "not a weighted sum"),
        ("site[b] - site[a] + 1", "not a weighted sum"),
        ("(site[b] - site[a]) / 0", "not a weighted sum"),
        ("(site[b] - site[a]) * 9**9**9", "not a weighted sum"),
        ("(site[b] - site[a]", "not a weighted sum"),
        ("site[a]:site[b] - site[c]", "names a column twice"),
        ("__import__('os').getcwd()", "is not a level"),
        ("cell0 - cell1", "is not a level|not a weighted sum"),
    ],
)
def test_a_malformed_contrast_is_explained(contrast, words):
    with pytest.raises(InputError, match=words):
        effect(contrast)


def peak_mb(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("design", ["u * w", "bs(x, df=20000)", "poly(x, 900):u"])
def test_an_oversized_design_is_refused_before_it_is_built(design):
    rows = np.arange(2000)
    sheet = pd.DataFrame(
        {"u": pd.Categorical(rows % 300), "w": pd.Categorical(rows % 307), "x": rows}
    )

    def refused():
        with pytest.raises(InputError, match="2,000 samples are too few for a design of"):
            fit_toy(pd.DataFrame(np.zeros((3, 2000))), sheet, design=design, test=design)

    assert peak_mb(refused) < 50


def test_memory_with_gaps_does_not_grow_with_the_square_of_the_levels():
    values, sheet = toy(p=3000, n=240, k=0, gaps=0.02)
    sheet["arm"] = pd.Categorical(np.arange(240) % 80)
    assert peak_mb(lambda: fit_toy(values, sheet, design="arm", test="arm", threads=1)) < 200
