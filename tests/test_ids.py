"""Which names are the samples, and which column holds the features' ids."""

import numpy as np
import pandas as pd
import pytest
from support import assert_same, fit_toy, load, toy

from unconfound import InputError

matrix, samples = toy(p=40, n=12)


def read(folder, values=matrix, sheet=samples, **keys):
    values.to_csv(folder / "m.csv")
    sheet.to_csv(folder / "s.csv")
    return load(folder, "m.csv", "s.csv", **keys)


def test_the_matrixs_own_spelling_is_kept(tmp_path):
    values = matrix.add_prefix("LFQ intensity a.")
    study = read(tmp_path, values, samples.rename(lambda id_: f"a-{id_}")[:0:-1])[1].study
    assert study.samples == [f"a-{id_}" for id_ in matrix.columns[1:]]
    assert study.spelled == list(values.columns[1:])


def assert_joined(found, left_out=()):
    """Each sample has its own values and its own row of the sheet."""
    values, study = found[0], found[1].study
    np.testing.assert_array_equal(values, matrix.drop(columns=list(left_out)))
    np.testing.assert_array_equal(study.covariates["age"], samples["age"].drop(list(left_out)))


NUMBERED = matrix.set_axis(range(1, 13), axis=1)
SHUFFLED = samples.set_axis(pd.Index(range(1, 13), name="sample")).sample(frac=1, random_state=1)
MISTYPED = SHUFFLED.rename({4: 44}).reset_index().set_axis(range(1, 13))


@pytest.mark.parametrize("sheet", [MISTYPED, MISTYPED[::-1]], ids=["in order", "sorted later"])
def test_row_numbers_yield_to_ids_with_a_typo(tmp_path, sheet):
    assert_joined(read(tmp_path, NUMBERED, sheet), ["s3"])
    expected = fit_toy(matrix.drop(columns="s3"), samples).associations
    assert_same(fit_toy(NUMBERED, sheet).associations, expected)


def test_row_numbers_yield_to_ids_that_match_loosely(tmp_path):
    sheet = SHUFFLED.rename("{:03}".format).reset_index().set_axis(range(1, 13))
    assert_joined(read(tmp_path, NUMBERED, sheet))


def test_row_numbers_do_not_hide_a_repeated_id(tmp_path):
    sheet = samples[:6].assign(sample=[6, 5, 4, 3, 2, 2]).set_axis(range(1, 7))
    with pytest.raises(InputError, match="the sample id '2' appears more than once"):
        read(tmp_path, NUMBERED.iloc[:, :6], sheet)


@pytest.mark.parametrize("name", ["sample", "tube"])
def test_row_numbers_of_a_turned_matrix_yield_too(tmp_path, name):
    turned = NUMBERED.T.rename_axis(name)[::-1].reset_index().set_axis(range(1, 13))
    values, found = read(tmp_path, turned, SHUFFLED.rename_axis(name))
    pd.testing.assert_frame_equal(
        values, matrix.set_axis(values.columns[::-1], axis=1).iloc[:, ::-1], check_names=False
    )
    np.testing.assert_array_equal(found.study.covariates["age"], samples["age"][::-1])


@pytest.mark.parametrize(
    "sheet", [MISTYPED.rename(columns={"sample": "tube"}), MISTYPED.rename_axis("run")]
)
def test_two_columns_that_nearly_match_need_a_word(tmp_path, sheet):
    with pytest.raises(InputError, match="in different ways.*`sample_id`"):
        read(tmp_path, NUMBERED, sheet)
    assert_joined(read(tmp_path, NUMBERED, sheet, sample_id=sheet.columns[0]), ["s3"])


def test_annotation_is_not_joined_by_row_numbers(tmp_path):
    values = matrix.set_axis(pd.Index(range(1, 41), name="gene_id"))
    known = pd.DataFrame({"entrez": [99, *range(39, 0, -1)]}, range(1, 41))
    known["symbol"] = "G" + known["entrez"].astype(str)
    known.to_csv(tmp_path / "f.csv")
    assert read(tmp_path, values, features=str(tmp_path / "f.csv"))[1].features["symbol"][0] == "G1"
    assert fit_toy(values, samples, features=known).associations["symbol"][0] == "G1"


def test_one_mark_does_not_stand_for_another(tmp_path):
    values = matrix.rename(columns={"s0": "CD4-", "s1": "CD8."})
    found = read(tmp_path, values, samples.rename({"s0": "CD4+", "s1": "CD8+"}))
    assert_joined(found, ["s0"])
    assert any(note.endswith(": 'CD8.' as 'CD8+'.") for note in found[1].study.account["notes"])
    with pytest.raises(InputError, match="'CD8.' cannot be matched"):
        read(tmp_path, values.rename(columns={"s2": "CD8..1"}), samples.rename({"s1": "CD8+"}))


@pytest.mark.parametrize(
    "name",
    [
        "star/{}/Aligned.sortedByCoord.out.bam",
        "{}/tophat/accepted_hits.bam",
        "/data/{}.mzML",
        "D:\\runs\\{}.raw.dia",
        "[7] {}.raw.PG.Quantity",
        "{} MaxLFQ Intensity",
        "Reporter intensity corrected {}",
        "LFQ.intensity.{}",
    ],
)
def test_ids_are_found_inside_tools_names(tmp_path, name):
    ids = [f"D{i // 2}{'+-'[i % 2]}" for i in range(12)]
    values = matrix.set_axis(map(name.format, ids), axis=1)
    found = read(tmp_path, values, samples.set_axis(ids)[::-1])
    assert_joined(found)
    assert found[1].study.spelled == list(values.columns)


def test_fragpipes_quantities_are_kept_apart(tmp_path):
    both = pd.concat(
        [matrix.add_suffix(" Intensity") + 1, matrix.add_suffix(" MaxLFQ Intensity")], axis=1
    )
    assert_joined(read(tmp_path, both))
    values, found = read(tmp_path, both, columns="{sample} Intensity")
    np.testing.assert_allclose(values, matrix + 1)
    assert not found.study.account["samples"]


def test_genomestudios_sheet_is_joined_by_chip_and_position(tmp_path):
    sheet = samples.assign(SentrixBarcode_A=2001, SentrixPosition_A=[f"R{i}" for i in range(12)])
    assert_joined(read(tmp_path, matrix.set_axis("2001_" + sheet.iloc[:, -1], axis=1), sheet))


@pytest.mark.parametrize(
    "values",
    [
        matrix.assign(Decoy=["+"] + [""] * 39),
        matrix.assign(**{"Potential.contaminant": ["+"] + [""] * 39}),
        matrix.rename({"g0": "contam_sp|P1|K", "g1": "Cont_1", "g2": "rev_2"}),
        matrix.assign(Protein=["CON__P1", *matrix.index[1:]]),
    ],
)
def test_contaminants_and_decoys_are_not_tested(tmp_path, values):
    assert read(tmp_path, values)[1].study.untested.nonzero()[0].tolist() == [0]
    assert fit_toy(values, samples).associations["p_value"].isna().tolist() == [True] + [False] * 39


ENTREZ = np.arange(40) * 7 + 100


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"": ENTREZ, "symbol": matrix.index}, ""),
        ({"Name": ENTREZ, "Description": matrix.index}, "Name"),
        ({"biotype": "coding", "gene": matrix.index}, "gene"),
        ({"biotype": "coding", "entrez": ENTREZ}, "entrez"),
        ({"No": range(1, 41), "gene": matrix.index}, "gene"),
        ({"": ENTREZ, "gene_id": matrix.index}, "gene_id"),
        ({"chr": 1, "pos": ENTREZ, "site": matrix.index}, "site"),
    ],
)
def test_feature_ids_are_the_column_that_tells_rows_apart(tmp_path, columns, ids):
    values = pd.concat([pd.DataFrame(columns, matrix.index), matrix], axis=1)
    values.to_csv(tmp_path / "m.csv", index=False)
    samples.to_csv(tmp_path / "s.csv")
    expected = list(map(str, columns[ids]))
    assert list(load(tmp_path, "m.csv", "s.csv")[0].index) == expected
    assert list(fit_toy(values.reset_index(drop=True), samples).associations["feature"]) == expected


def test_gcts_first_column_holds_the_ids(tmp_path):
    values = matrix.set_axis(pd.Index(range(1, 41), name="Name"))
    values.insert(0, "Description", matrix.index)
    (tmp_path / "m.gct").write_text("#1.2\n40\t12\n" + values.to_csv(sep="\t"))
    samples.to_csv(tmp_path / "s.csv")
    assert list(load(tmp_path, "m.gct", "s.csv")[0].index[:2]) == ["1", "2"]


@pytest.mark.parametrize("names", [["chr", "pos"], ["#chrom", "start"]])
def test_sites_with_no_ids_are_named_by_their_coordinates(tmp_path, names):
    places = pd.MultiIndex.from_product([["chr1", "chrX"], range(100, 300, 10)], names=names)
    values, found = read(tmp_path, matrix.set_axis(places))
    assert values.index.tolist() == [f"{name}:{at}" for name, at in places]
    assert found.features.columns == ["feature", *names]
    frame = fit_toy(matrix.set_axis(places).reset_index(), samples).associations
    assert frame["feature"].tolist() == values.index.tolist()
