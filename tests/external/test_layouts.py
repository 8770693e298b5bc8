"""Files as their tools wrote them, against pandas told exactly how to read each."""

import numpy as np
import pandas as pd
import pytest
from support import load

from unconfound import InputError
from unconfound.ingest.readers.sheet import read_sheet

TAB = {"sep": "\t"}
# How pandas reads the file, and how many columns stand between its ids and its samples.
LAYOUTS = {
    "gct_1.2.gct": (TAB | {"skiprows": 2}, 1),
    "gct_1.3.gct": (TAB | {"skiprows": [0, 1, *range(3, 22)]}, 11),
    "geo_betas_two_index_columns.csv": ({"index_col": 2}, 2),
    "geo_series_matrix.txt": (TAB | {"comment": "!"}, 0),
    "nfcore_gene_counts.tsv": (TAB, 1),
    "qtl_covariates.txt": (TAB, 0),
    "qtl_phenotypes.bed.gz": (TAB | {"index_col": 3}, 3),
    "r_write_csv2.csv": ({"sep": ";", "decimal": ","}, 0),
    "r_write_table.txt": ({"sep": " "}, 0),
}


def read(folder, path, ids):
    pd.DataFrame({"id": ids, "group": np.arange(len(ids)) % 2}).to_csv(
        folder / "s.csv", index=False
    )
    return load(folder, path, "s.csv", design="group")


def assert_read(folder, path, expected):
    values, found = read(folder, path, expected.columns)
    assert list(values.index) == list(expected.index) and list(values) == list(expected)
    tested = found.study.untested == 0
    np.testing.assert_allclose(values[tested], expected[tested].astype(float), rtol=1e-12)
    assert not found.study.account["samples"]


@pytest.fixture(autouse=True)
def any_scale(monkeypatch):
    monkeypatch.setattr("unconfound.ingest.assemble.check_scale", lambda raw, values: None)


@pytest.mark.parametrize("name", LAYOUTS)
def test_text(tmp_path, data, name):
    path, (options, annotation) = data / "layouts" / name, LAYOUTS[name]
    expected = pd.read_csv(path, **{"index_col": 0} | options).iloc[:, annotation:]
    p = expected.filter(like="_Detection")
    failed = (p > 0.01).rename(columns=lambda name: name.partition("_Detection")[0])
    expected = expected.drop(columns=p.columns)
    assert_read(tmp_path, path, expected.mask(failed) if p.size else expected)


def test_maxquant(tmp_path, data):
    path = data / "layouts" / "maxquant_proteinGroups.txt"
    lfq = pd.read_csv(path, sep="\t", index_col=0).filter(like="LFQ intensity")
    assert_read(tmp_path, path, lfq.rename(columns=lambda name: name.split()[-1]))


def test_rds_and_h5ad(tmp_path, data, leukemia):
    import anndata

    assert_read(tmp_path, data / "layouts" / "r_matrix.rds", leukemia[0].iloc[:400, :12])
    path = data / "layouts" / "anndata.h5ad"
    assert_read(tmp_path, path, anndata.read_h5ad(path).to_df().T)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("geo_empty_table.txt.gz", "supplementary files"),
        ("geo_signals_with_detection_p.txt", "Export normalised beta values"),
        ("summarized_experiment.rds", r"assay\(x\)"),
    ],
)
def test_refusals(tmp_path, data, name, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, data / "layouts" / name, ["2963", "2962", "2691", "2908"])


@pytest.mark.parametrize(
    ("name", "rows", "column", "first"),
    [
        ("illumina_sample_sheet.csv", 3, "Sentrix_ID_Sentrix_Position", "200144450018_R04C01"),
        ("nfcore_samplesheet.csv", 6, "sample", "8042381"),
        ("geo_series_matrix.txt", 14, "developmental stage", "iPSC"),
        ("geo_empty_table.txt.gz", 12, "geo_accession", "GSM2650749"),
        ("anndata.h5ad", 700, "bulk_labels", "CD14+ Monocyte"),
    ],
)
def test_sheets(data, name, rows, column, first):
    sheet = read_sheet(str(data / "layouts" / name))
    assert (len(sheet), sheet.columns[column][0]) == (rows, first)
