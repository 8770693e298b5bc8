"""RUV-4 takes from a rule only the factors that its controls measure well."""

import numpy as np
import pandas as pd
import pytest
from support import configure, fit_toy, run, summary, toy, write_toy

from unconfound import fit


def test_few_controls_give_no_false_hits_under_random_labels(leukemia):
    matrix, rng, hits = leukemia[0], np.random.default_rng(0), []
    controls = matrix.index[matrix.index.str.startswith("AFFX")]
    keys = {"design": "g", "test": "g", "estimate": "direct", "method": "ruv4"}
    for _ in range(5):
        sheet = pd.DataFrame({"g": rng.permutation(128) % 2}, matrix.columns)
        hits.append(fit(matrix[-3000:], sheet, **keys, controls=controls).summary["terms"]["g"])
    assert np.median([term["hits"] for term in hits]) == 0


@pytest.mark.slow
def test_many_controls_or_a_given_number_keep_the_factors(tmp_path):
    frames, few = toy(p=1000, k=3), [f"g{i}" for i in range(20, 40)]
    assert fit_toy(*frames, method="ruv4", controls=frames[0].index[500:]).summary["k"] == 3
    assert fit_toy(*frames, method="ruv4", controls=few, factors=3).summary["k"] == 3
    assert fit_toy(*frames, method="ruv4", controls=few).summary["k"] == 1
    configure(tmp_path, {"toy": write_toy(tmp_path, frames=frames, method="ruv4", controls=few)})
    run(tmp_path)
    assert summary(tmp_path)["k"] == 1
