"""Hand-offs, read as the receiving tools read them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import load, table, toy, write_toy

from unconfound.config.settings import StudySettings
from unconfound.results.conclusion import conclude
from unconfound.results.exports import export
from unconfound.stats.analysis import Analysis


def exported(folder, frames, kinds, **keys):
    settings = write_toy(folder, frames=frames, **keys)
    _, found = load(folder, **settings)
    analysis = Analysis(found.study.strata[0])
    direct, total = ([analysis.run(m, analysis.choose_k("auto"))] for m in ("calibrated", "total"))
    result = conclude(found.study, direct, total, StudySettings(**settings).recorded())
    export(kinds, str(folder / "out"), result, found.features.lazy())
    return result


def test_samples_are_named_as_in_the_matrix(tmp_path):
    matrix, samples = toy()
    matrix.columns = "X01." + matrix.columns
    exported(tmp_path, (matrix, samples.rename("01-{}".format)[1:]), ["covariates", "cleaned"])
    for name in "covariates", "weights":
        assert list(table(tmp_path / f"out/{name}.tsv")["sample"]) == list(matrix)[1:]
    (cleaned,) = tmp_path.glob("out/cleaned*")
    assert list(pd.read_csv(cleaned, sep="\t", skiprows=1, index_col=0)) == list(matrix)[1:]


@pytest.mark.parametrize("kind", ["bed", "tsv"])
def test_tensorqtl_gets_phenotypes_with_the_samples_of_its_covariates(tmp_path, kind):
    matrix, samples = toy(gaps=0.01)
    places = {
        "chr": "chr" + pd.Series(np.arange(300) % 12 + 1, matrix.index).astype(str),
        "pos": np.arange(900, 600, -1),
    }
    given = matrix.assign(**places) if kind == "bed" else matrix
    exported(tmp_path, (given, samples), ["tensorqtl"], filter={"site": ["a", "b"]})
    phenotypes = table(tmp_path / f"out/tensorqtl_phenotypes.{kind}.gz").set_index("phenotype_id")
    covariates = table(tmp_path / "out/tensorqtl_covariates.tsv").set_index("ID")
    expected = matrix[covariates.columns].dropna()
    pd.testing.assert_frame_equal(
        phenotypes.iloc[:, -20:].loc[expected.index], expected, check_names=False
    )
    assert phenotypes.shape == (len(expected), 23 if kind == "bed" else 20)
    if kind == "bed":
        assert phenotypes.groupby("#chr")["start"].is_monotonic_increasing.all()
        assert phenotypes["end"].equals(given["pos"].loc[phenotypes.index].rename("end"))


def test_metal_files_give_their_direction_and_a_z_score(tmp_path):
    matrix, samples = toy(n=12)
    sheet, tables = samples.replace({"control": "ER-", "treated": "ER+"}), []
    for levels, name in (["ER-", "ER+"], "plus"), (["ER+", "ER-"], "minus"):
        result = exported(tmp_path, (matrix, sheet), ["metal"], levels={"group": levels})
        tables.append(metal := table(tmp_path / f"out/metal_group_ER_{name}.tsv"))
        assert set(zip(metal["ALLELE2"], metal["ALLELE1"])) == {tuple(f"level:{v}" for v in levels)}
        (term,) = result.terms.values()
        as_z = 2 * stats.norm.sf(np.abs(metal["EFFECT"] / metal["STDERR"]))
        np.testing.assert_allclose([as_z, metal["PVALUE"]], [term.p_value] * 2, rtol=1e-6)
    np.testing.assert_allclose(tables[0]["EFFECT"], -tables[1]["EFFECT"])
