"""Mixtures in which it is known which proteins change."""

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
