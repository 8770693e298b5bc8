"""Agreement with stored outputs of the R tools."""

import numpy as np
import pytest
from support import LEUKEMIA, ROOT, read_study, table

from unconfound import fit

DATA = ROOT / "tests" / "data"


def beside_reference(leukemia, method):
    controls = [id_ for id_ in leukemia[0].index if id_.startswith("AFFX")]
    result = fit(*leukemia, **LEUKEMIA, method=method, factors=10, controls=controls)
    return result, table(DATA / "leukemia_reference.tsv").merge(result.associations)


@pytest.mark.parametrize("method", ["bc", "bc-weighted", "naive", "dsva", "ruv2", "ruv4", "none"])
def test_closed_forms_match(leukemia, method):
    _, both = beside_reference(leukemia, method)
    assert len(both) == 253
    np.testing.assert_allclose(both["effect"], both[f"{method}:effect"], rtol=1e-7)
    np.testing.assert_allclose(both["p_value"], both[f"{method}:p"], rtol=1e-7)
    np.testing.assert_allclose(both["p_unadjusted"], both["limma:p"], rtol=1e-7)


@pytest.mark.parametrize("method", ["cate", "sva"])
def test_iterative_methods_correlate(leukemia, method):
    _, both = beside_reference(leukemia, method)
    assert np.corrcoef(np.log(both["p_value"]), np.log(both[f"{method}:p"]))[0, 1] > 0.999


@pytest.mark.parametrize(
    ("method", "expected"),
    [("bc", 1.392885934e-10), ("bc-weighted", 6.493865054e-09), ("naive", 2.71018199e-07)],
)
def test_confounding_p_matches(leukemia, method, expected):
    (term,) = beside_reference(leukemia, method)[0].summary["terms"].values()
    np.testing.assert_allclose(term["confounding_p"], expected, rtol=1e-7)


def test_q_values_match(leukemia):
    _, both = beside_reference(leukemia, "bc")
    np.testing.assert_allclose(both["q_value"], both["bc:q"], rtol=1e-4)


def test_three_levels_and_their_joint_test_match():
    levels = {"cancer": ["Normal", "Biopsy", "Cancer"]}
    result = fit(
        *read_study(DATA / "bladder"),
        design="cancer",
        test="cancer",
        levels=levels,
        factors=5,
        method="bc",
    )
    both = table(DATA / "bladder_reference.tsv").merge(result.associations)
    joint = both[both["term"] == "cancer"]
    assert len(joint) == 446
    np.testing.assert_allclose(joint["p_value"], joint["bc:p:joint"], rtol=1e-7)
    for level, confounding in ("Biopsy", 0.1970890049), ("Cancer", 4.881298132e-13):
        rows = both[both["term"] == f"cancer[{level}]"]
        np.testing.assert_allclose(rows["effect"], rows[f"bc:effect:{level}"], rtol=1e-7)
        np.testing.assert_allclose(rows["p_value"], rows[f"bc:p:{level}"], rtol=1e-7)
        found = result.summary["terms"][f"cancer[{level}]"]["confounding_p"]
        np.testing.assert_allclose(found, confounding, rtol=1e-7)


def test_the_default_finds_abl1(leukemia):
    result = fit(*leukemia, **LEUKEMIA)
    top = set(result.associations.nsmallest(6, "p_value")["feature"])
    assert top >= {"1635_at", "1636_g_at", "39730_at"}
    term = result.summary["terms"]["mol.biol[BCR/ABL]"]
    assert result.summary["k"] == 53 and 3 <= term["hits"] < 20 < term["hits_unadjusted"]
    assert not result.summary["warnings"]
