"""Pooled cohorts, on real data."""

import numpy as np
import pandas as pd
import pytest
from support import read_study

from unconfound import fit, pool

pytestmark = pytest.mark.slow


def test_invasive_tumours_differ_alike_in_three_cohorts(data):
    cohorts = [
        fit(
            *read_study(data / f"studies/invasion{i}"),
            design="stage",
            test="stage",
            estimate="total",
        )
        for i in (1, 2, 3)
    ]
    found = pool(cohorts, "stage[invasive]").associations.set_index("feature")
    genes = found.loc[["POSTN", "FGFR3"]]
    assert genes["direction"].tolist() == ["+++", "---"] and (genes["fdr"] < 0.01).all()


@pytest.mark.parametrize("estimate", ["direct", "total"])
def test_ten_cohorts_of_twelve_have_a_null_tail(data, estimate):
    matrix, rng, found = read_study(data / "studies/leukemia")[0], np.random.default_rng(1), []
    keys = {"design": "group", "test": "group", "estimate": estimate}
    for _ in range(16):
        cohorts = [
            fit(matrix[ids], pd.DataFrame({"group": list("ab") * 6}, ids), **keys)
            for ids in rng.permutation(matrix.columns)[:120].reshape(10, 12)
        ]
        found.append(pool(cohorts, "group[b]").associations["p_value"])
    ratios = [np.mean(np.array(found) < level) / level for level in (0.05, 1e-2, 1e-3, 1e-4)]
    print(estimate, np.round(ratios, 2))
    assert max(ratios) < 1.5
