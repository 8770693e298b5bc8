"""Formulas, covariates, contrasts, filters and subjects."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_same, fit_toy, toy

from unconfound import InputError

matrix, samples = toy()
PERSON = np.arange(30) // 2
FIRST = np.arange(30) == 0


def terms(sheet=samples, **keys):
    return list(fit_toy(matrix, sheet, **keys).summary["terms"])


@pytest.mark.parametrize(
    "name",
    [
        "mol.biol",
        "fusion protein",
        "t(4;11)",
        "CD4.",
        "C",
        "log",
        "v0",
        "a-b",
        "2nd",
        "größe",
        "class",
        "x'y\"",
    ],
)
@pytest.mark.parametrize("form", ["{}", "C({})", "`{}`"])
def test_any_column_name_works(name, form):
    term, sheet = form.format(name), samples.rename(columns={"group": name})
    result = fit_toy(matrix, sheet, design=f"log(age) + {term}", test=term)
    assert list(result.summary["terms"]) == [f"{name}[treated]"]
    assert_same(
        result.associations, fit_toy(matrix, samples, design="log(age) + group").associations
    )


def test_text_from_a_sheet_is_never_run(tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    sheet = samples.replace({"treated": code}).rename(columns={"group": code})
    assert terms(sheet, design=code, test=code, levels={code: ["control", code]}) == [
        f"{code}[{code}]"
    ]
    assert not (tmp_path / "ran").exists()


def test_interactions_and_splines():
    assert terms(design="site * group", test="group:site") == [
        "site[b]:group[treated]",
        "site[c]:group[treated]",
        "site:group",
    ]
    assert terms(design="ns(age, 3) + group", test=["age", "group"])[3:] == [
        "ns(age, 3)",
        "group[treated]",
    ]
    powers, polynomial = (
        fit_toy(matrix, samples, design=f"{age} + group")
        for age in ("age + I(age^2)", "poly(age, 2)")
    )
    assert_same(powers.associations, polynomial.associations)


def test_a_filter_equals_a_shorter_sheet():
    filtered = fit_toy(matrix, samples, filter={"site": ["a", "b"], "age": {"min": 25}})
    shorter = fit_toy(matrix, samples.query("site != 'c' and age >= 25"))
    assert_same(filtered.associations, shorter.associations)
    assert "site is c" in filtered.summary["left_out"]["samples"]["s2"]
    assert shorter.summary["left_out"]["samples"]["s2"] == "not in the sample sheet"


def test_a_sample_without_a_covariate_is_left_out_and_named():
    result = fit_toy(matrix, samples.assign(age=samples["age"].mask(FIRST)))
    assert result.summary["left_out"]["samples"] == {"s0": "age is missing"}
    assert_same(result.associations, fit_toy(matrix.iloc[:, 1:], samples).associations)


def test_the_summary_says_how_numbered_batches_were_read():
    sheet = samples.assign(batch=np.arange(30) % 3 + 1)
    for keys, word in [
        ({"design": "batch + group"}, "numeric"),
        ({"design": "C(batch) + group"}, "categorical"),
        ({"design": "batch + group", "levels": {"batch": [1, 2, 3]}}, "categorical"),
    ]:
        assert fit_toy(matrix, sheet, **keys).summary["covariates"]["batch"].startswith(word)


def test_levels_that_look_like_something_else():
    sheet = samples.replace({"treated": "Yes", "control": "No"})
    assert terms(sheet, levels={"group": [True, False]}) == ["group[No]"]
    assert terms(samples.replace({"control": "None"})) == ["group[treated]"]
    assert terms(samples.replace({"control": "NA"}), levels={"group": ["NA", "treated"]}) == [
        "group[treated]"
    ]
    ordered = samples.assign(group=pd.Categorical(samples["group"], ["treated", "control"]))
    assert terms(ordered) == ["group[control]"]


def test_each_term_is_tested_in_its_own_stratum():
    sheet = samples.assign(person=PERSON, sex=PERSON % 2)
    keys = {"design": "sex + group", "test": ["sex", "group"], "subject": "person"}
    result = fit_toy(matrix, sheet, **keys, compare="none")
    rows, y = result.compared["none"], matrix.to_numpy()
    paired = stats.ttest_rel(y[:, 1::2], y[:, ::2], axis=1).pvalue
    means = (y[:, 1::2] + y[:, ::2]) / 2
    between = stats.ttest_ind(means[:, 1::2], means[:, ::2], axis=1).pvalue
    np.testing.assert_allclose(rows.query("term != 'sex'")["p_value"], paired)
    np.testing.assert_allclose(rows.query("term == 'sex'")["p_value"], between)
    assert {"within_factor_1", "between_factor_1"} <= set(result.factors)


@pytest.mark.parametrize(
    ("columns", "keys", "words"),
    [
        (
            {"plate": np.arange(30) % 2},
            {"design": "C(plate) + group"},
            r"(?s)'plate' cannot be told apart from 'group'.*control +treated",
        ),
        (
            {"site": np.where(np.arange(30) % 6 == 2, "a", samples["site"])},
            {"design": "site * group"},
            r"(?s)'site:group' cannot be told apart from 'site'.*control",
        ),
        (
            {"years": samples["age"] / 12},
            {"design": "age + years + group"},
            "'years' cannot be told apart from 'age'",
        ),
        ({"age": 50}, {}, "'age' is '50.0' for every sample"),
        (
            {"age": np.where(FIRST, "62y", samples["age"].astype(str))},
            {},
            r"'age', row 1 \(sample 's0'\): '62y' is not a number",
        ),
        ({"age": [f"{20 + i}y" for i in range(30)]}, {}, "'20y' is not a number.*30 levels"),
        ({"group": np.where(FIRST, "Control", samples["group"])}, {}, "'Control', 'control'"),
        (
            {"group": np.where(FIRST, "Control", samples["group"])},
            {"levels": {"group": ["control", "treated"]}},
            "'Control', 'control'",
        ),
        (
            {"age": np.arange(30)},
            {"design": "log(age) + group"},
            "not a finite number for the samples 's0'",
        ),
        ({}, {"design": "age + gruop"}, "Did you mean 'group'"),
        ({}, {"design": "age + site"}, "'group' is not a term of the design"),
        ({}, {"test": []}, r"test: \[\] is not valid.*at least 1 item"),
        ({}, {"design": "0 + group"}, "the intercept cannot be removed"),
        ({}, {"design": "group + (age | site)"}, "only random effect is one intercept.*`subject`"),
        ({}, {"design": "group + exec(age)"}, "not a known function"),
        ({}, {"design": "group + log(site)"}, "numeric columns only"),
        ({}, {"design": "group + (age"}, r"design 'group \+ \(age': .*matching"),
        ({}, {"levels": {"group": ["control", "treatd"]}}, "Did you mean 'treated'"),
        ({}, {"contrasts": {"x": ["site", "a", "b"]}}, "not a tested term"),
        ({}, {"metod": "bc"}, "Did you mean 'method'"),
        ({}, {"method": "svaa"}, "'svaa' is not valid.*'sva'"),
        ({}, {"factors": 25}, "usable range is 0 to 13"),
        ({}, {"factors": -1}, "factors: -1 is not valid.*greater than or equal to 0"),
        ({}, {"factors": True}, "factors: .*True.* is not valid.*'auto'"),
        (
            {},
            {"filter": {"sample": ["s0", "s1", "s2"]}, "design": "group"},
            "3 samples are too few.*starts at 4",
        ),
        ({}, {"method": "ruv4"}, "need `controls`"),
        (
            {},
            {"method": "ruv2", "controls": ["g20", "g21", "g22"], "factors": 2},
            "range is 0 to 1",
        ),
        ({}, {"method": "ruv2", "controls": ["x"]}, "none of 'x'"),
    ],
)
def test_errors_name_their_cause(columns, keys, words):
    with pytest.raises(InputError, match=words):
        fit_toy(matrix, samples.assign(**columns), **keys)
