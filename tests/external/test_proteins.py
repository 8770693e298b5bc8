"""Mixtures in which it is known which proteins change."""

import pandas as pd
import pytest
from support import read_study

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
