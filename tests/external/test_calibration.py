"""False discovery proportion and power on five real matrices. `pytest -s` prints the figures."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from unconfound import fit

pytestmark = pytest.mark.slow

MATRICES = [
    "studies/leukemia/matrix", "studies/bladder/matrix",
    "calibration/pickrell", "calibration/arthritis", "calibration/brain",
]  # fmt: skip


def read(data, name):
    return pd.read_csv(data / f"{name}.tsv.gz", sep="\t", index_col=0).to_numpy()


def analyse(values, label, **keys):
    return fit(
        pd.DataFrame(values),
        pd.DataFrame({"x": label}),
        design="x",
        test="x",
        estimate="direct",
        **keys,
    )


def cases(data, tools):
    for name in MATRICES:
        matrix = read(data, name)
        for kind, seed in product(tools["COMPONENTS"], range(10)):
            yield seed, *tools["spike"](matrix, kind, seed)


def test_adaptive_gains_power(data, tools):
    scores = []
    for _, values, label, effect in cases(data, tools):
        result = analyse(values, label, compare=["adaptive"])
        both = [
            rows["p_value"].to_numpy()
            for rows in (result.associations, result.compared["adaptive"])
        ]
        scores.append(
            [(*tools["score"](p, effect), np.mean(p[effect == 0] < 1e-4) * 1e4) for p in both]
        )
    calibrated, adaptive = np.mean(scores, axis=0)
    print(f"FDP, power, null tail: calibrated {calibrated.round(3)}, adaptive {adaptive.round(3)}")
    assert adaptive[0] <= 0.11 and adaptive[1] >= calibrated[1] + 0.03 and adaptive[2] <= 1.5


@pytest.mark.parametrize("pattern", ["random", "metabolome"])
def test_features_with_gaps(data, tools, pattern):
    real, scores = np.isnan(read(data, "studies/metabolome/matrix")), []
    for seed, values, label, effect in cases(data, tools):
        rng, (p, n) = np.random.default_rng(seed), values.shape
        if pattern == "random":
            blank = (rng.random((p, n)) < 0.1) & (rng.random((p, 1)) < 0.6)
        else:
            blank = real[rng.integers(len(real), size=p)][:, np.arange(n) % real.shape[1]]
        found = analyse(np.where(blank, np.nan, values), label).associations["p_value"].to_numpy()
        gappy = blank.any(axis=1) & ~np.isnan(found)
        scores.append(tools["score"](found[gappy], effect[gappy]))
    print(f"FDP, power with {pattern} gaps: {np.mean(scores, axis=0).round(3)}")
    assert np.mean(scores, axis=0)[0] <= 0.13


def test_another_tools_variance_is_optimistic(data, tools):
    """Least squares with the exported factors, as limma or tensorQTL would do it."""
    scores = []
    for _, values, label, effect in cases(data, tools):
        ours = analyse(values, label)
        sheet = ours.factors.assign(x=label)
        theirs = fit(
            pd.DataFrame(values), sheet, design="+".join(sheet), test="x", method="none"
        ).associations
        ratio = (theirs["se"] / ours.associations["se"]).median()
        scores.append([ratio, tools["score"](theirs["p_value"].to_numpy(), effect)[0]])
    ratio, fdp = np.mean(scores, axis=0)
    print(f"in-sample standard errors are {ratio:.3f} of ours, with FDP {fdp:.3f}")
    assert 0.85 < ratio < 1 and fdp > 0.11
