"""Scales, gaps, and features that cannot be tested."""

import numpy as np
import pandas as pd
import pytest
from support import assert_same, fit_toy, load, run_r, table, toy, write_toy

from unconfound import InputError

matrix, samples = toy()
BETA = 1 / (1 + 2 ** (8 - matrix))
TREATED = (samples["group"] == "treated").to_numpy()


def counts():
    rng = np.random.default_rng(0)
    depth = rng.lognormal(2, 2, (len(matrix), 1)) * rng.uniform(0.5, 2, len(samples))
    return pd.DataFrame(rng.poisson(depth * 1.3 ** (matrix - 8)), matrix.index, matrix.columns)


def test_beta_values_are_analysed_as_m_values():
    assert_same(
        fit_toy(BETA, samples, values="beta").associations,
        fit_toy(matrix, samples).associations,
        1e-6,
    )


def test_the_effect_is_also_a_difference_in_methylation():
    some = samples.iloc[[0, 1, 3, 5, 7, 9, 10]]
    found = fit_toy(BETA, some, values="beta", design="group", method="none").associations
    means = 1 / (1 + 2 ** (8 - matrix[some.index].T.groupby(some["group"]).mean()))
    np.testing.assert_allclose(
        found["effect_beta"], means.loc["treated"] - means.loc["control"], atol=1e-9
    )


def test_exact_zeros_and_ones_are_clipped_and_counted():
    beta = BETA.copy()
    beta.iloc[0, :3] = [0, 1, 0]
    result = fit_toy(beta, samples, values="beta")
    assert result.associations["p_value"].notna().all()
    assert any(note.startswith("3 beta values") for note in result.summary["notes"])


def sparse_counts():
    """Most samples have no reads in over three quarters of the features."""
    rng = np.random.default_rng(0)
    seen = rng.random(matrix.shape) < rng.uniform(0.1, 0.28, len(samples))
    return pd.DataFrame(
        rng.negative_binomial(1, 0.01, matrix.shape) * seen, matrix.index, matrix.columns
    )


@pytest.mark.parametrize("given", [counts(), sparse_counts()], ids=["dense", "sparse"])
def test_paired_counts_match_edger(tmp_path, given):
    sheet = samples.assign(donor=[f"d{i // 2}" for i in range(30)])
    study = write_toy(
        tmp_path, frames=(given, sheet), values="counts", design="group", subject="donor"
    )
    run_r(
        tmp_path,
        """y <- DGEList(read.delim("toy.tsv", row.names = 1))
        x <- model.matrix(~ donor + group, read.delim("toy.samples.tsv"))
        y <- calcNormFactors(y[filterByExpr(y, x), , keep.lib.sizes = FALSE])
        write.table(cpm(y, log = TRUE), "r.tsv", sep = "\\t")""",
    )
    expected, (values, found) = table(tmp_path / "r.tsv"), load(tmp_path, **study)
    assert list(values.index[found.study.untested == 0]) == list(expected.index)
    np.testing.assert_allclose(values.loc[expected.index], expected, atol=1e-8)


def test_counts_match_edger_and_limma(tmp_path):
    study = write_toy(tmp_path, frames=(counts(), samples))
    run_r(
        tmp_path,
        """y <- DGEList(read.delim("toy.tsv", row.names = 1))
        x <- model.matrix(~ age + group, read.delim("toy.samples.tsv"))
        y <- calcNormFactors(y[filterByExpr(y, x), , keep.lib.sizes = FALSE])
        v <- cpm(y, log = TRUE)
        p <- eBayes(lmFit(v, x), trend = TRUE)$p.value[, 3]
        write.table(cbind(v, p), "r.tsv", sep = "\\t")""",
    )
    expected = table(tmp_path / "r.tsv")
    values, _ = load(tmp_path, study["matrix"], study["samples"], values="counts")
    found = fit_toy(counts(), samples, values="counts", factors=0).associations.dropna()
    assert list(found["feature"]) == list(expected.index) and len(found) < len(matrix)
    np.testing.assert_allclose(values.loc[expected.index], expected.drop(columns="p"), atol=1e-8)
    np.testing.assert_allclose(found["p_value"], expected["p"], rtol=1e-6)


@pytest.mark.parametrize("name", ["__no_feature", "ambiguous", "N_unmapped", "Total"])
def test_summary_rows_do_not_count(name):
    clean = counts() + 0.25  # fractional, as from salmon
    extra = pd.concat([clean, pd.DataFrame([np.arange(30) * 1e5], [name], clean.columns)])
    assert_same(*(fit_toy(m, samples, values="counts").associations for m in (clean, extra)))


@pytest.mark.parametrize(
    ("given", "values", "words"),
    [
        (100 * BETA, "beta", "look like percentages: divide them by 100"),
        (matrix - 8, "beta", "Beta values lie between 0 and 1.*values: continuous"),
        (counts(), "continuous", "whole numbers and heavily skewed.*values: counts"),
        (counts(), "beta", "Beta values lie between 0 and 1.*values: counts"),
        (np.log2(counts() + 1), "counts", "too narrow for raw counts.*values: continuous"),
        (counts() / counts().sum() * 1e6, "counts", "TPM or CPM"),
        (counts().mask(matrix > 14), "counts", "cannot be missing"),
        (BETA, "counts", "too narrow for raw counts.*values: beta"),
        (matrix + 15, "intensity", "too narrow for raw intensity.*values: continuous"),
        (matrix - 8, "intensity", "cannot be negative"),
        (matrix.assign(s3=np.nan), "continuous", "'s3' have no values"),
        (counts().assign(s3=0), "counts", "'s3' have no counts"),
        (matrix.assign(s3=-np.inf), "continuous", "feature 'g0', sample 's3' has the value -inf"),
        (matrix.assign(s3="x"), "continuous", "row 'g0', column 's3': 'x' is not a number"),
        (matrix[:10] * 0, "continuous", "No feature can be tested"),
        (matrix.assign(s9=matrix["s3"]), "continuous", "'s3', 's9' have the very same values"),
    ],
)
def test_data_that_contradict_the_scale_are_refused(given, values, words):
    with pytest.raises(InputError, match=words):
        fit_toy(given, samples, values=values)


@pytest.mark.parametrize("method", ["calibrated", "adaptive", "bc-weighted", "cate", "sva"])
def test_untestable_rows_stay_and_change_nothing(method):
    rows = [
        np.zeros(30),
        np.full(30, 7.3),
        0.1 * samples["age"],
        np.full(30, np.nan),
        [1, 2, 3] + [np.nan] * 27,
    ]
    padded = pd.concat([matrix, pd.DataFrame(rows, ["g0"] * 5, matrix.columns)])
    result = fit_toy(padded, samples, method=method)
    assert list(result.associations["feature"]) == list(padded.index)
    assert result.associations[["effect", "se", "p_value", "fdr"]].tail(5).isna().all(axis=None)
    assert result.summary["left_out"]["features"] == {"constant": 3, "too_few_values": 2}
    assert_same(result.associations.head(300), fit_toy(matrix, samples, method=method).associations)


@pytest.mark.parametrize("method", ["calibrated", "bc-weighted", "cate", "sva"])
def test_the_factors_leave_some_noise_in_a_matrix_of_low_rank(method):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 6)) @ rng.normal(size=(6, 30))
    result = fit_toy(pd.DataFrame(values, columns=matrix.columns), samples, method=method)
    assert result.summary["k"] == 3 and result.associations["se"].min() > 1e-6


def test_a_feature_missing_in_a_whole_batch_is_tested_on_the_rest():
    gappy = matrix.copy()
    gappy.loc["g20", samples["site"] == "b"] = gappy.loc["g21", TREATED] = np.nan
    rows = fit_toy(gappy, samples, design="site + group", method="none").associations
    rest = fit_toy(matrix, samples.query("site != 'b'"), design="site + group", method="none")
    columns = ["effect", "se", "df", "p_value", "n"]
    np.testing.assert_allclose(
        *(r.loc[[20], columns] for r in (rows, rest.associations)), rtol=1e-6
    )
    assert np.isnan(rows.loc[21, "p_value"])


def test_a_term_that_drives_the_factors_is_flagged():
    rng = np.random.default_rng(0)
    driven = rng.normal(size=matrix.shape) + np.outer(
        rng.normal(size=300), 8 * TREATED + rng.normal(size=30)
    )
    (warning,) = fit_toy(pd.DataFrame(driven, columns=matrix.columns), samples).summary["warnings"]
    assert "explain 9" in warning and "`estimate: total`" in warning
