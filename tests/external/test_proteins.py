"""Mixtures in which it is known which proteins change."""

import numpy as np
import pandas as pd
import pytest
from support import load, read_study

from unconfound import fit


@pytest.mark.parametrize(
    ("name", "design", "groups"),
    [("species", "group", "AB"), ("ionstar", "group", "ae"), ("cptac", "lab + group", "AB")],
)
def test_unchanged_proteins_are_seldom_hits(data, name, design, groups):
    matrix, samples = read_study(folder := data / "studies" / name)
    if name == "species":
        same = ~matrix["Protein.Names"].str.contains("ECOLI|YEAST", na=True).to_numpy()
        matrix = matrix.filter(like=".mzML").rename(columns=lambda c: c.split("/")[-1][:-5])
    else:
        same = pd.read_csv(folder / "features.tsv", sep="\t")["spiked"].to_numpy() == 0
    keys = {"design": design, "test": "group", "levels": {"group": list(groups)}}
    matrix = 2**matrix if name == "ionstar" else matrix
    found = fit(matrix, samples, values="intensity", estimate="total", **keys).associations
    hits = (found["fdr"] < 0.05).to_numpy()
    assert hits.sum() > 15 and same[hits].mean() <= 0.1
    assert abs(found["effect"][same].median()) < 0.05


def test_a_dia_nn_table_is_read_as_it_was_written(data, tmp_path):
    folder = data / "studies" / "species"
    files = folder / "matrix.tsv.gz", folder / "samples.tsv"
    values, found = load(tmp_path, *files, values="intensity", design="group")
    assert values.shape == (12_261, 6) and values.index[1] == "A0A024RBG1"
    assert found.study.spelled == [f"/data/dia/{id_}.mzML" for id_ in values.columns]


def fit_cptac(data, relabel=lambda samples: samples, **keys):
    matrix, samples = read_study(folder := data / "studies" / "cptac")
    keys |= {"values": "intensity", "design": "lab + group", "test": "group"}
    features = folder / "features.tsv"
    return fit(matrix, relabel(samples), features=features, combine_by="protein", **keys)


def test_peptides_combine_into_the_spiked_proteins(data):
    found = fit_cptac(data, estimate="total", levels={"group": ["A", "B"]}).associations
    hits = found.loc[found["fdr"] <= 0.05, "spiked"]
    assert (hits == "1").sum() >= 8 and (hits != "1").sum() <= 1


def test_combined_proteins_do_not_differ_within_a_condition(data):
    rng = np.random.default_rng(0)

    def split(samples):
        """Each lab's three runs of A, B and C fall on both sides, and the condition is known."""
        samples = samples[samples["group"] < "D"]
        sides = np.concatenate(
            [rng.permutation(["x", "y", rng.choice(["x", "y"])]) for _ in range(9)]
        )
        return samples.assign(lab=samples["lab"] + samples["group"], group=sides)

    runs = [fit_cptac(data, split, estimate="total").associations for _ in range(30)]
    assert np.mean([(found["fdr"] <= 0.05).any() for found in runs]) <= 0.15
    assert 0.025 < (pd.concat(runs)["p_value"].dropna() < 0.05).mean() < 0.075
