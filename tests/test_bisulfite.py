"""Fractions of reads, and the table of their coverage."""

import json

import numpy as np
import pandas as pd
import pytest
from support import TOY, assert_same, configure, fit_toy, load, planned, run, table, toy, write_toy

from unconfound import InputError
from unconfound.config.settings import Options
from unconfound.ingest.assemble import ingest_frames

matrix, samples = toy(p=600)
rng = np.random.default_rng(0)
BETA = 1 / (1 + 2 ** (8 - matrix))
READS = pd.DataFrame(rng.negative_binomial(2, 0.15, matrix.shape), matrix.index, matrix.columns)
METHYLATED = pd.DataFrame(rng.binomial(READS, BETA), matrix.index, matrix.columns)
FRACTIONS = METHYLATED / READS
MORE = pd.concat([READS, READS[:5].rename(index=str.upper)]).assign(other=7)
COVERAGES = {
    "alike": READS,
    "shuffled": MORE.sample(frac=1, random_state=0).iloc[:, ::-1],
    "turned": READS[::-1].T[::-1],
    "blank for none": READS.replace(0, np.nan),
}


@pytest.mark.parametrize("given", [METHYLATED, FRACTIONS.fillna(0)], ids=["counts", "fractions"])
@pytest.mark.parametrize("name", COVERAGES)
def test_coverage_is_joined_by_ids(tmp_path, monkeypatch, name, given):
    monkeypatch.setattr("unconfound.matrix.blocks.BLOCK_CELLS", 3000)
    monkeypatch.setattr("unconfound.ingest.readers.text.CHUNK_CHARACTERS", 9000)
    study, path = write_toy(tmp_path, frames=(given, samples)), tmp_path / "reads.csv"
    COVERAGES[name].to_csv(path)
    keys = {"values": "proportion", "filter": {"site": ["a", "b"]}}
    values, found = load(tmp_path, study["matrix"], study["samples"], coverage=str(path), **keys)
    np.testing.assert_allclose(values, FRACTIONS[values.columns])
    reads = found.study.strata[0].precision.coverage[0:600]
    np.testing.assert_array_equal(reads, READS[values.columns])
    assert found.study.strata[0].trend
    fits = [fit_toy(given, samples, coverage=c, **keys) for c in (path, COVERAGES[name])]
    assert_same(*(result.associations for result in fits))


def test_sites_without_ids_are_joined_by_their_coordinates(tmp_path):
    def write(frame, name):
        place = pd.DataFrame({"chr": "chr1", "pos": np.arange(600) + 5}, matrix.index)
        place.loc[frame.index].join(frame).to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    files = write(METHYLATED, "m.csv"), write_toy(tmp_path)["samples"]
    values, _ = load(tmp_path, *files, values="proportion", coverage=write(READS[::-1], "c.csv"))
    np.testing.assert_allclose(values, FRACTIONS)


@pytest.mark.parametrize(
    ("given", "coverage", "words"),
    [
        (METHYLATED, READS.drop(columns="s4"), "samples 's4' are not in this table"),
        (METHYLATED, READS.drop("g7"), "features 'g7' are not in this table"),
        (METHYLATED, pd.concat([READS, READS[3:4]]), "'g3' are repeated"),
        (METHYLATED, READS.assign(s2=-1), "coverage: feature 'g0', sample 's2' has the value -1"),
        (METHYLATED, READS.assign(s2=0), "sample 's2'.*no count of methylated reads"),
        (FRACTIONS, READS.assign(s2=0), "'s2' have no values"),
        (READS, FRACTIONS, "Fractions belong in `matrix`"),
        (100 * FRACTIONS, READS + 100, "divide them by 100"),
        (100 * FRACTIONS, None, "divide them by 100, and keep `values: proportion`"),
        (METHYLATED, None, "give their `coverage`"),
        (METHYLATED, READS.to_numpy(), "expected a pandas DataFrame or a path"),
    ],
)
def test_tables_that_do_not_fit_are_refused(given, coverage, words):
    with pytest.raises(InputError, match=words):
        fit_toy(given, samples, values="proportion", coverage=coverage)


def test_coverage_is_for_proportions_alone():
    with pytest.raises(InputError, match="`coverage` goes with `values: proportion`"):
        fit_toy(BETA, samples, values="beta", coverage=READS)


@pytest.mark.parametrize("digits", [2, 3, 4, 15])
def test_fractions_of_reads_are_told_from_array_betas(digits):
    with pytest.raises(InputError, match="`values: proportion`"):
        fit_toy(FRACTIONS.round(digits), samples, values="beta")
    arrays = (1.04 * BETA - 0.02).clip(0, 1).round(digits)
    assert fit_toy(arrays, samples, values="beta").summary["scale"] == "M values"


@pytest.mark.slow
def test_the_workflow_follows_the_coverage(tmp_path):
    study = write_toy(tmp_path, frames=(METHYLATED, samples), values="proportion", coverage="c.csv")
    configure(tmp_path, {"toy": study})
    READS.to_csv(tmp_path / "c.csv")
    run(tmp_path)
    folder = tmp_path / "results" / "toy"
    expected = fit_toy(METHYLATED, samples, values="proportion", coverage=READS).associations
    assert_same(table(folder / "associations.tsv"), expected, 1e-5)
    assert json.loads((folder / "inputs.json").read_text())["files"]["coverage"]["file"] == "c.csv"
    (READS + 1).to_csv(tmp_path / "c.csv")
    assert "ingest" in planned(run(tmp_path, "--dry-run"))


def sequenced(sizes, depths, shift):
    """Beta-binomial reads, and whether each site differs."""
    rng, x, p = np.random.default_rng(1), np.repeat([0, 1], sizes), 4000
    odds, affected = rng.normal(0, 2, (p, 1)), rng.random((p, 1)) < 0.1
    mean = 1 / (1 + np.exp(shift * affected * x * np.sign(odds) - odds))
    spread = rng.lognormal(0, 0.5, (p, 1)) * rng.lognormal(0, 0.5, (p, len(x)))
    reads = rng.poisson(np.take(depths, x) * spread)
    hits = rng.binomial(reads, rng.beta(20 * mean, 20 * (1 - mean)))
    return pd.DataFrame(hits), pd.DataFrame(reads), pd.DataFrame({"group": x}), affected[:, 0]


@pytest.mark.parametrize("sizes", [(6, 6), (20, 20), (30, 8)])
def test_coverage_gains_power_and_makes_no_false_hits(sizes):
    hits, reads, sheet, affected = sequenced(sizes, (30, 5), 1.5)
    keys = {"values": "proportion", "design": "group", "estimate": "total"}
    weighted, plain = (
        fit_toy(hits / reads, sheet, **keys, coverage=c).associations for c in (reads, None)
    )
    for rows in weighted, plain:
        assert 0.03 < (rows["p_value"][~affected] < 0.05).mean() < 0.065
    assert (weighted["fdr"][affected] < 0.05).sum() > (plain["fdr"][affected] < 0.05).sum()


def test_a_site_is_fitted_by_weighted_least_squares():
    result = fit_toy(FRACTIONS, samples, values="proportion", coverage=READS, method="none")
    x = np.column_stack([samples["group"] == "treated", np.ones(30), samples["age"]])
    study = ingest_frames(
        FRACTIONS, samples, None, Options(values="proportion", **TOY), READS
    ).study
    dispersion = study.strata[0].precision.dispersion
    for y, reads, row in zip(FRACTIONS.values, READS.values, result.associations[:20].itertuples()):
        seen = reads > 0
        root = np.sqrt(reads / (1 + dispersion * (reads - 1)))[seen, None]
        slopes, squares, *_ = np.linalg.lstsq(x[seen] * root, y[seen] * root[:, 0])
        unscaled = np.linalg.inv((x[seen] * root).T @ (x[seen] * root))[0, 0]
        assert (row.effect, row.df) == (pytest.approx(slopes[0]), seen.sum() - 3)
        assert row.se == pytest.approx(np.sqrt(squares[0] / row.df * unscaled))
