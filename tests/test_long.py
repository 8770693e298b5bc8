"""Tables with a row for each sample and feature."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import assert_same, fit_toy, load, toy

from unconfound import InputError
from unconfound.ingest.readers import long, text

matrix, samples = toy(p=40, n=12, gaps=0.1)
rows = matrix.melt(ignore_index=False).reset_index().dropna().sample(frac=1, random_state=0)
LONG = {"sample": "sample", "feature": "feature", "value": "value"}


def read(folder, frame, name="long.csv", sheet=samples, **keys):
    sheet.to_csv(folder / "sheet.csv")
    table = pl.DataFrame(frame.to_dict("list"))
    (table.write_parquet if name.endswith("parquet") else table.write_csv)(folder / name)
    return load(folder, name, "sheet.csv", **keys)


def assert_is_matrix(values):
    assert values.shape == matrix.shape
    np.testing.assert_array_equal(values.loc[matrix.index, matrix.columns], matrix)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(long, "LARGEST_BLOCK_CELLS", 100)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 1000)


@pytest.mark.parametrize("name", ["long.csv", "long.parquet"])
def test_named_columns_give_the_matrix(tmp_path, name):
    assert_is_matrix(read(tmp_path, rows, name, long=LONG)[0])


@pytest.mark.parametrize(
    "names",
    [("OlinkID", "SampleID", "NPX", "Assay"), ("Protein.Group", "Run", "PG.MaxLFQ", "Genes")],
)
def test_a_known_export_needs_no_setting(tmp_path, names):
    controls = pd.DataFrame({"feature": "g0", "sample": "control", "value": [1.0, 2.0]})
    frame = pd.concat([rows, rows[:99], controls])
    frame = frame.assign(about=frame["feature"].str.upper()).set_axis(names, axis=1)
    values, found = read(tmp_path, frame)
    assert_is_matrix(values)
    assert found.features[names[3]].to_list() == [id_.upper() for id_ in values.index]
    assert list(found.study.account["samples"]) == ["control"]


@pytest.mark.parametrize("at", [0, -1])
def test_a_pair_with_two_values_is_named(tmp_path, at):
    again = rows.iloc[[at]].assign(value=99.5)
    feature, sample, _ = again.iloc[0]
    with pytest.raises(InputError, match=f"sample '{sample}' and the feature '{feature}'.*99.5"):
        read(tmp_path, pd.concat([rows, again]), long=LONG)


def test_other_columns_are_refused_with_the_setting(tmp_path):
    with pytest.raises(InputError, match="long: {sample: sample, feature"):
        read(tmp_path, rows)
    with pytest.raises(InputError, match="Did you mean 'value'"):
        read(tmp_path, rows, long=LONG | {"value": "valeu"})


def test_row_numbers_are_not_taken_for_numbered_samples(tmp_path):
    frame = rows.assign(sample=rows["sample"].str[1:].astype(int)).reset_index()
    with pytest.raises(InputError, match="long: {sample: sample, feature"):
        read(tmp_path, frame, sheet=samples.rename(index=lambda id_: id_[1:]))


def test_fit_takes_a_long_frame():
    found = fit_toy(rows, samples, long=LONG, factors=0).associations.set_index("feature")
    assert_same(found.loc[matrix.index], fit_toy(matrix, samples, factors=0).associations, 1e-6)
