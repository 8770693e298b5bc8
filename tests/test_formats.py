"""What binary formats declare, and files that hold more than one table."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csc_matrix, csr_matrix
from support import ROOT, assert_same, fit_toy, load, toy

from unconfound import InputError

matrix, samples = toy(p=80, n=12)
matrix = matrix.round(3)
counts = (2**matrix).round()


@pytest.fixture
def folder(tmp_path):
    matrix.to_csv(tmp_path / "m.csv")
    samples.to_csv(tmp_path / "s.csv")
    return tmp_path


def assert_read(found, expected=matrix):
    pd.testing.assert_frame_equal(found[0], expected, check_names=False, rtol=1e-12)


def parquet(folder, columns, index=None):
    metadata = {"pandas": json.dumps({"index_columns": index})} if index else None
    pl.DataFrame(columns).write_parquet(folder / "m.parquet", metadata=metadata)


def workbook(folder, **frames):
    with pd.ExcelWriter(folder / "b.xlsx") as book:
        pd.DataFrame({"Table S1": ["The data follow"]}).to_excel(book, sheet_name="Legend")
        for title, frame in frames.items():
            frame.to_excel(book, sheet_name=title)


def commas(frame):
    return frame.map(lambda value: f"{value:.4f}".replace(".", ","))


SPOTS = list(range(100, 260, 2))


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (["probe"], matrix.index),
        (["spot"], SPOTS),
        ([{"kind": "range", "name": None, "start": 100, "stop": 260, "step": 2}], SPOTS),
        ([{"kind": "range", "name": None, "start": 0, "stop": 80, "step": 1}], matrix.index + "x"),
        (["chr", "spot"], [f"chr1:{spot}" for spot in SPOTS]),
    ],
)
def test_parquets_index_gives_the_ids(folder, index, ids):
    before = {"chr": ["chr1"] * 80, "name": list(matrix.index + "x")}
    after = {"probe": list(matrix.index)} if index == ["probe"] else {}
    after |= {"spot": SPOTS} if "spot" in index else {}
    parquet(folder, before | matrix.to_dict("list") | after, index)
    assert_read(load(folder, "m.parquet", "s.csv"), matrix.set_axis(list(map(str, ids))))


@pytest.mark.parametrize("index", [["tube"], None])
def test_sample_ids_may_stand_last(folder, index):
    parquet(folder, matrix.T.to_dict("list") | {"tube": list(matrix.columns)}, index)
    assert_read(load(folder, "m.parquet", "s.csv"))


def test_the_decimal_mark_concerns_text_in_parquet(folder):
    text = matrix.map(lambda value: f"{value:.3f}".replace(".", ",")).assign(s0=matrix["s0"])
    parquet(folder, text.reset_index().to_dict("list"))
    assert_read(load(folder, "m.parquet", "s.csv", decimal=",", design="group"))
    text.iloc[:60, 1:] = "0"
    parquet(folder, text.reset_index().to_dict("list"))
    with pytest.raises(InputError, match="decimals or thousands"):
        load(folder, "m.parquet", "s.csv")


@pytest.mark.parametrize("decimal", [",", None])
def test_the_decimal_mark_leaves_excels_typed_numbers_alone(folder, decimal):
    mixed, ages = commas(matrix).assign(s0=matrix["s0"]), samples["age"] + 0.125
    mixed.loc["g0", "s1"] = matrix.loc["g0", "s1"]
    workbook(folder, Values=mixed, Design=samples.assign(age=[*commas(ages[:6]), *ages[6:]]))
    found = load(folder, "b.xlsx", "b.xlsx", decimal=decimal)
    assert_read(found)
    np.testing.assert_allclose(found[1].study.covariates["age"], ages)


def test_the_worksheets_are_found_or_must_be_named(folder):
    genes = pd.DataFrame({"symbol": matrix.index.str.upper()}, matrix.index)
    workbook(folder, Design=samples, Values=matrix, Genes=genes)
    keys = {"features": str(folder / "b.xlsx"), "worksheet": {"features": "Genes"}}
    found = load(folder, "b.xlsx", "b.xlsx", **keys)
    assert_read(found)
    assert found[1].features["symbol"][1] == "G1"
    assert "`matrix` was read from the worksheet 'Values'." in found[1].study.account["notes"]

    workbook(folder, Raw=counts, Logged=matrix, Old=samples[:8], New=samples)
    with pytest.raises(InputError, match="'Raw', 'Logged' could each be `matrix`.*`worksheet"):
        load(folder, "b.xlsx", "s.csv")
    with pytest.raises(InputError, match="'Old', 'New' could each be `samples`"):
        load(folder, "b.xlsx", "b.xlsx", worksheet="Logged")
    with pytest.raises(InputError, match="no worksheet 'Loged'. Did you mean 'Logged'"):
        load(folder, "b.xlsx", "s.csv", worksheet="Loged")
    assert_read(load(folder, "b.xlsx", "b.xlsx", worksheet={"matrix": "Logged", "samples": "New"}))


@pytest.mark.parametrize("kind", ["pandas", "polars", "R"])
def test_a_factor_keeps_its_levels(folder, kind):
    levels, groups, batches = (
        ["WT", "unused", "het", "KO"],
        ["KO", "WT", "het"] * 4,
        [1, 2, 3, 4] * 3,
    )
    if kind == "pandas":  # these same columns, as pandas writes them with pyarrow
        sheet = ROOT / "tests" / "data" / "factors.parquet"
    elif kind == "polars":
        columns = {"sample": list(samples.index), "group": groups, "batch": map(str, batches[::-1])}
        types = {"group": pl.Enum(levels), "batch": pl.Categorical}
        pl.DataFrame(columns).cast(types).write_parquet(sheet := folder / "s.parquet")
    else:
        columns = {
            "group": pd.Categorical(groups, levels),
            "batch": pd.Categorical(map(str, batches)),
        }
        frame = pd.DataFrame(columns, list(samples.index))
        pytest.importorskip("rdata").write_rds(sheet := folder / "s.rds", frame)
    read = load(folder, "m.csv", sheet, design="batch + group")[1].study.account["covariates"]
    assert read["group"].startswith("categorical: WT (4), het (4), KO (4)")
    assert read["batch"].startswith("categorical: 1 (3), 2 (3)")


def annotated(store=np.asarray):
    var = pd.DataFrame({"symbol": matrix.index.str.upper(), "pos": range(80)}, matrix.index)
    layers = {"counts": store(counts.T.to_numpy())}
    anndata = pytest.importorskip("anndata")
    return anndata.AnnData(matrix.T.to_numpy(), obs=samples.copy(), var=var, layers=layers)


@pytest.mark.parametrize("store", [np.asarray, csr_matrix, csc_matrix])
def test_a_layer_is_read_with_its_annotation(folder, store):
    annotated(store).write_h5ad(folder / "m.h5ad")
    counts.to_csv(folder / "c.csv")
    found = load(folder, "m.h5ad", "m.h5ad", values="counts", layer="counts")
    assert_read(found, load(folder, "c.csv", "s.csv", values="counts")[0])
    assert found[1].features.row(1) == ("g1", "G1", 1)
    assert_read(load(folder, "m.h5ad", "m.h5ad"))
    with pytest.raises(InputError, match="counts may be in 'counts'.*`layer`"):
        load(folder, "m.h5ad", "m.h5ad", values="counts")
    with pytest.raises(InputError, match="no 'count'.*Did you mean 'counts'"):
        load(folder, "m.h5ad", "m.h5ad", layer="count")


def test_fit_takes_anndata():
    data = annotated(csr_matrix)
    rows = fit_toy(data, None, values="counts", layer="counts").associations
    assert_same(rows, fit_toy(counts, samples, values="counts").associations)
    assert list(rows["symbol"][:2]) == ["G0", "G1"]
    other = samples.assign(age=samples["age"][::-1].to_numpy())
    assert_same(fit_toy(data, other).associations, fit_toy(matrix, other).associations)
