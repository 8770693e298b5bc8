"""Ten real studies, from their files as they are."""

import re
from itertools import combinations

import numpy as np
import pytest
from support import LEUKEMIA, configure, read_study, run, summary, table

from unconfound import fit

SMOKING = "smoking_current + smoking_ex + smoking_occasional"
STUDIES = {
    "leukemia": LEUKEMIA,
    "bladder": {
        "design": "cancer",
        "test": "cancer",
        "levels": {"cancer": ["Normal", "Biopsy", "Cancer"]},
    },
    "blood": {"values": "beta", "design": f"sexF + age + {SMOKING} + disease", "test": "disease"},
    "arthritis": {"values": "beta", "design": "C(gender) + age + disease", "test": "disease"},
    "pickrell": {"values": "counts", "design": "group", "test": "group"},
    "yeast": {"values": "counts", "design": "genotype", "test": "genotype"},
    "lymphoblast": {"design": "group", "test": "group"},
    "gender": {"design": "sex", "test": "sex"},
    "metabolome": {
        "values": "intensity",
        "design": "C(Batch) + Class",
        "test": "Class",
        "levels": {"Class": ["C", "S"]},
        "subject": "Sample_Rep",
    },
    "proteome": {"values": "intensity", "design": "MS_batch + Sex + Diet", "test": "Diet"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, data):
    folder, studies = tmp_path_factory.mktemp("studies"), {}
    for name, keys in STUDIES.items():
        files = (data / "studies" / name).iterdir()
        studies[name] = {path.name.split(".")[0]: str(path) for path in files} | keys
    configure(folder, studies, defaults={"values": "continuous"})
    run(folder)
    return folder


def columns_behind_factors(folder, study):
    page = (folder / "results" / study / "report.html").read_text()
    return set(re.findall(r'<td class="wide"><b>(.*?)</b>', page))


def test_blood_is_freed_of_its_cell_proportions(folder):
    term = summary(folder, "blood")["terms"]["disease"]
    assert term["lambda_unadjusted"] > 5 and term["lambda"] < 1.3
    assert {"Nue", "CD4."} <= columns_behind_factors(folder, "blood")


def test_bladders_factors_include_its_batches(folder):
    assert "batch" in columns_behind_factors(folder, "bladder")


def test_pickrell_has_its_sex_chromosome_genes(folder):
    hits = table(folder / "results/pickrell/associations.tsv").query("fdr <= 0.05")
    assert hits["Chr"].isin(["X", "Y"]).sum() >= 45


def test_a_term_that_drives_the_factors_is_flagged(folder):
    flagged = [bool(summary(folder, name)["warnings"]) for name in ("yeast", "bladder", "blood")]
    assert flagged == [True, True, False]


def test_labels_permuted_between_people_are_null(data):
    matrix, samples = read_study(data / "studies" / "gender")
    samples["person"], shares = samples.index.str[:2], []
    first, *others = samples["person"].unique()
    for rest in combinations(others, 4):
        samples["x"] = samples["person"].isin([first, *rest])
        rows = fit(matrix, samples, design="x", test="x", subject="person").associations
        shares.append((rows["p_value"] < 0.05).mean())
    print(f"p < 0.05 in {np.mean(shares):.4f} of {len(shares)} splits")
    assert 0.04 <= np.mean(shares) <= 0.07
