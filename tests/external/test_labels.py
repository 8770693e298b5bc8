"""Wrong labels in real studies are named, and right ones are not."""

import numpy as np
import pytest
from support import read_study
from test_studies import STUDIES

from unconfound import fit

pytestmark = pytest.mark.slow


def mislabelled(name, matrix, sheet):
    found = fit(matrix, sheet, **{"estimate": "total"} | STUDIES[name]).summary
    return {s for s, why in found["suspect_samples"].items() if "mislabelled" in why}


@pytest.mark.parametrize("name", ["yeast", "pickrell", "lymphoblast"])
def test_one_flipped_label_is_named(data, name):
    matrix, sheet = read_study(data / "studies" / name)
    column, named = STUDIES[name]["test"], 0
    for sample in np.random.default_rng(1).choice(sheet.index, 10, replace=False):
        flipped = sheet.copy()
        (flipped.loc[sample, column],) = set(sheet[column]) - {sheet.loc[sample, column]}
        named += sample in mislabelled(name, matrix, flipped)
    assert named >= 9


def test_no_study_is_refused_and_few_samples_are_called_mislabelled(data):
    named = samples = 0
    for name in STUDIES:
        matrix, sheet = read_study(data / "studies" / name)
        named, samples = named + len(mislabelled(name, matrix, sheet)), samples + len(sheet)
    assert named <= 0.02 * samples
