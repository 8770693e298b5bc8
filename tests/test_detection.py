"""Detection p-values, and the failed probes that they mark."""

import numpy as np
import pandas as pd
import pytest
from support import assert_same, fit_toy, load, toy, write_toy

from unconfound import InputError

matrix, samples = toy(p=60, n=12)
BETA = 1 / (1 + 2 ** (8 - matrix))
FAILED = np.random.default_rng(0).random(matrix.shape) < 0.05
P = pd.DataFrame(np.where(FAILED, 0.011, 0.01), matrix.index, matrix.columns)


def named(frame, pattern):
    return frame.rename(columns=pattern.format)


def woven(*frames):
    return pd.concat([f.iloc[:, i] for i in range(12) for f in frames], axis=1)


LAYOUTS = {
    "GEO": woven(BETA, named(P, "Detection Pval")),
    "p first": woven(named(P, "Detection Pval"), BETA),
    "by R": woven(
        BETA, P.set_axis(["Detection.Pval", *map("Detection.Pval.{}".format, range(1, 12))], axis=1)
    ),
    "with beads": woven(BETA, named(P, "Detection Pval"), named(P * 0 + 9, "NBEADS")),
    "GenomeStudio": woven(
        named(BETA, "{}.AVG_Beta"), named(P, "{}.Intensity"), named(P, "{}.Detection Pval")
    ),
    "block": pd.concat([BETA, named(P, "Detection Pval")], axis=1),
    "suffix": BETA.join(named(P, "{}_Detection_PValue").iloc[:, ::-1]),
    "prefix": BETA.join(named(P, "Detection-{}").iloc[:, ::-1]),
    "short": BETA.join(named(P, "{}.pval").iloc[:, ::-1]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_failed_probes_are_missing_and_counted(tmp_path, name):
    sheet = samples.drop(["s0", "s5"])
    expected = BETA.mask(FAILED)[sheet.index]
    study = write_toy(tmp_path, frames=(LAYOUTS[name], sheet), values="beta")
    values, found = load(tmp_path, **study)
    np.testing.assert_allclose(values, np.log2(expected / (1 - expected)), atol=1e-9)
    count = f"{expected.isna().sum().sum()} values of 10 samples have a detection p-value above"
    assert any(note.startswith(count) for note in found.study.account["notes"])
    assert_same(*(fit_toy(m, sheet, values="beta").associations for m in (LAYOUTS[name], expected)))


@pytest.mark.parametrize(
    ("given", "p", "missing"),
    [
        (matrix, P, FAILED.sum()),
        (matrix, 1 - P, 0),
        (matrix, (matrix < 8) * 0.5, 0),
        (named(matrix, "{}.AVG_Signal"), P, 0),
        (matrix.rename(index="ILMN_{}".format), P, 0),
    ],
)
def test_unexpressed_genes_are_not_failures(tmp_path, given, p, missing):
    both = woven(given, named(p, "{}.Detection Pval").set_axis(given.index))
    values, _ = load(tmp_path, **write_toy(tmp_path, frames=(both, samples)))
    assert values.isna().sum().sum() == missing


@pytest.mark.parametrize(
    ("p", "words"),
    [
        (named(1 - P, "Detection Pval"), "hold 1 - p"),
        (named(P.iloc[:, :7], "Detection Pval"), "cannot be paired"),
        (named(P, "chip {} Detection Pval"), "cannot be paired"),
    ],
)
def test_doubtful_p_values_are_refused(p, words):
    with pytest.raises(InputError, match=words):
        fit_toy(pd.concat([BETA, p], axis=1), samples, values="beta")
