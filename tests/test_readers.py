"""Files as tools and people save them."""

import csv
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import load, toy

from unconfound import InputError
from unconfound.ingest import limits
from unconfound.ingest.readers import text

matrix, samples = toy(p=40, n=12, gaps=0.1)
TSV = matrix.to_csv(sep="\t")


def read(folder, content=TSV, sheet=samples, **keys):
    (folder / "matrix.txt").write_text(content, encoding="utf-8")
    (folder / "sheet.txt").write_text(sheet if isinstance(sheet, str) else sheet.to_csv(sep="\t"))
    return load(folder, "matrix.txt", "sheet.txt", **keys)


def assert_read(values, expected=matrix):
    pd.testing.assert_frame_equal(values, expected, check_names=False, rtol=1e-12)


styles = st.fixed_dictionaries(
    {
        "marks": st.sampled_from(["\t.", "\t,", ",.", ",,", ";,", ";.", " .", "|."]),
        "missing": st.sampled_from(["NA", "NaN", "#N/A", "null", ".", "n/a"]),
        "end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "above": st.sampled_from(["", "\ufeff", "Export\n\n", "# made on Monday\n"]),
        "blank": st.booleans(),
        "zipped": st.booleans(),
    }
)


def save(frame, path, style):
    separator, decimal = style["marks"]
    cells = frame.map(lambda cell: str(cell).replace(".", decimal), na_action="ignore")
    lines = cells.to_csv(
        sep=separator, na_rep=style["missing"], quoting=style["quoting"]
    ).splitlines()
    if style["blank"]:
        lines[5:5] = ["", separator * frame.shape[1]]
    content = (style["above"] + "\n".join(lines)).replace("\n", style["end"]).encode()
    path.write_bytes(gzip.compress(content) if style["zipped"] else content)


@settings(max_examples=120)
@given(styles, styles, st.booleans(), st.sampled_from([100, 2**22]))
def test_any_dialect_reads_like_a_clean_file(tmp_path_factory, first, second, transposed, chunk):
    folder = tmp_path_factory.mktemp("dialect")
    save(matrix.T if transposed else matrix, folder / "m", first)
    save(samples[::-1], folder / "s", second)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "CHUNK_CHARACTERS", chunk)
        values, found = load(folder, "m", "s")
    assert_read(values)
    np.testing.assert_array_equal(found.study.covariates["age"], samples["age"])


@given(
    st.lists(
        st.text("ab1 ,;\"'#!=é\\", min_size=1).map(lambda s: f"x{s}x"), min_size=40, max_size=40
    ),
    st.sampled_from(",\t;"),
)
def test_feature_ids_come_through_as_they_are(tmp_path_factory, ids, separator):
    renamed = matrix.set_axis(pd.Index(ids, name="id"))
    assert_read(read(tmp_path_factory.mktemp("ids"), renamed.to_csv(sep=separator))[0], renamed)


def with_columns(**columns):
    return pd.concat([pd.DataFrame(columns, matrix.index), matrix], axis=1)


LAYOUTS = {
    "write.table": matrix.to_csv(
        sep=" ", na_rep="NA", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "featureCounts": '# Program:featureCounts v2.0; Command:"featureCounts" "-a"\n'
    + with_columns(Chr="1;1", Start="5;9", Strand="+;+", Length=7)
    .rename(columns=lambda c: f"/run/{c}_Aligned.sortedByCoord.out.bam" if c in matrix else c)
    .to_csv(sep="\t"),
    "GCT 1.2": "#1.2\n40\t12\n"
    + with_columns(Description='5" end').to_csv(sep="\t", quoting=csv.QUOTE_NONE),
    "GCT 1.3": "#1.3\n40\t12\t0\t1\n" + TSV.replace("\n", "\ndose" + "\t5" * 12 + "\n", 1),
    "BED": with_columns(**{"#chr": 1, "start": 5, "end": 6, "id": matrix.index}).to_csv(
        sep="\t", index=False
    ),
    "GEO": f'!Series_title\t"x"\n\n!series_matrix_table_begin\n{TSV}!series_matrix_table_end\n',
    "detection": pd.concat(
        [part for c in matrix for part in (matrix[c], matrix[c].rename("Detection Pval") * 0)],
        axis=1,
    ).to_csv(sep="\t"),
    "MaxQuant": pd.concat(
        [matrix.add_prefix("Intensity ") + 1, matrix.add_prefix("LFQ intensity ")], axis=1
    ).to_csv(sep="\t"),
    "two indexes": matrix.reset_index().to_csv(),
    "trailing tabs": TSV.replace("\n", "\t\n"),
    "padded cells": TSV.replace("\t", " \t "),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    values, found = read(tmp_path, LAYOUTS[layout])
    assert_read(values)
    assert not found.study.account["samples"]


@pytest.mark.parametrize(
    "kind", ["xlsx", "parquet", "turned.parquet", "h5ad", "sparse.h5ad", "rds"]
)
def test_binary_formats(tmp_path, kind):
    path = tmp_path / f"m.{kind}"
    if kind == "xlsx":
        matrix.to_excel(path, startrow=2)
    elif kind.endswith("parquet"):
        frame = (matrix.T if "turned" in kind else matrix).reset_index()
        pl.DataFrame(frame.to_dict("list")).write_parquet(path)
    elif kind == "rds":
        pytest.importorskip("rdata").write_rds(path, matrix.set_axis(matrix.index.rename(None)))
    else:
        from scipy.sparse import csr_matrix

        data = pytest.importorskip("anndata").AnnData(matrix.T)
        data.X = csr_matrix(data.X) if "sparse" in kind else data.X
        data.write_h5ad(path)
    samples.to_excel(tmp_path / "s.xlsx", startrow=1)
    assert_read(load(tmp_path, path.name, "s.xlsx")[0])


def test_a_geo_header_serves_as_the_sheet(tmp_path):
    fields = [("geo_accession", samples.index)]
    fields += [("characteristics_ch1", f"{name}: " + samples[name].astype(str)) for name in samples]
    header = "".join(
        "\t".join([f"!Sample_{key}", *(f'"{c}"' for c in cells)]) + "\n" for key, cells in fields
    )
    assert_read(read(tmp_path, header + TSV, header + TSV)[0])


def test_an_illumina_sheet_is_joined_by_chip_and_position(tmp_path):
    sheet = samples.assign(
        Sentrix_ID=200144450018, Sentrix_Position=[f"R{i:02}C01" for i in range(12)]
    )
    renamed = matrix.set_axis("200144450018_" + sheet["Sentrix_Position"], axis=1)
    preamble = "[Header],,,,,\nInvestigator Name,x,,,,\n[Data],,,,,\n"
    assert_read(read(tmp_path, renamed.to_csv(), preamble + sheet.to_csv())[0], renamed)


def test_ids_stay_text_and_rewritten_ones_are_matched(tmp_path):
    ids = ["01005", "1e5", "NA", "a-b", *matrix.columns[4:]]
    expected, sheet = matrix.set_axis(ids, axis=1), samples.set_axis(ids)
    assert_read(read(tmp_path, expected.to_csv(), sheet)[0], expected)
    by_r = matrix.set_axis(["X01005", "X1e5", "NA.", "a.b", *ids[4:]], axis=1)
    assert_read(read(tmp_path, by_r.to_csv(), sheet)[0], expected)


def test_columns_that_the_sheet_lacks_are_named(tmp_path):
    values, found = read(tmp_path, with_columns(symbol="TP53").to_csv(), samples.drop(["s0", "s5"]))
    assert_read(values, matrix.drop(columns=["s0", "s5"]))
    assert list(found.study.account["samples"]) == ["s0", "s5"]
    assert found.features.columns == ["feature", "symbol"]


def test_thousands_need_a_word_only_where_they_are_ambiguous(tmp_path):
    whole = (matrix.fillna(1) * 150).round()
    grouped = whole.map("{:,.0f}".format).to_csv(sep="\t")
    with pytest.raises(InputError, match="decimals or thousands"):
        read(tmp_path, grouped)
    assert_read(read(tmp_path, grouped, decimal=".")[0], whole)
    assert_read(read(tmp_path, (whole + 0.5).map("{:,.1f}".format).to_csv())[0], whole + 0.5)


def test_maxquants_decoys_are_not_tested(tmp_path):
    flagged = matrix.assign(Reverse=["+"] + [""] * 39)
    trimmed = flagged.to_csv(sep="\t", na_rep="NaN").replace("\t\n", "\n")
    assert read(tmp_path, trimmed)[1].study.untested.nonzero()[0].tolist() == [0]


def test_annotation_is_joined_by_id(tmp_path):
    (tmp_path / "f.csv").write_text("symbol,probe\nB,g1\nA,g0\nC,g0\n")
    features = read(tmp_path, features=str(tmp_path / "f.csv"))[1].features
    assert features["symbol"][:3].to_list() == ["A", "B", None]


@pytest.mark.parametrize("chunk", [100, 2**22])
@pytest.mark.parametrize(
    ("content", "sheet", "words"),
    [
        (
            matrix.assign(s2=["1"] * 30 + ["1.2.3"] * 10).to_csv(),
            samples,
            r"line 32 \('g30'\), column 's2': '1.2.3' is not",
        ),
        (TSV[:-40], samples, r"line 41 \('g39'\) has \d cells"),
        (TSV.replace("g7\t", "g7\t1\t"), samples, r"line 9 \('g7'\) has 14 cells"),
        (TSV, samples.rename(lambda id_: f"patient{id_}"), "only 0 .* has 's0'.* has 'patients0'"),
        (
            TSV,
            samples.rename(lambda id_: id_ if id_ < "s3" else f"p{id_}"),
            "only 5 .* has 's3'.* has 'ps3'",
        ),
        (
            TSV,
            pd.concat([samples, samples[:1]]),
            "sheet.txt: the sample id 's0' appears more than once",
        ),
        (
            TSV.replace("s1\t", "s0\t"),
            samples,
            "matrix.txt: the sample id 's0' appears more than once",
        ),
        (TSV, samples.assign(other=samples.index[::-1]), "both 'sample' and 'other' match"),
        (
            TSV.replace("s0\ts1", "a.b\tx"),
            samples.rename({"s0": "a-b", "s1": "a b"}),
            "'a.b' cannot be matched",
        ),
        (matrix.add_suffix(" Unmethylated signal").to_csv(), samples, "Export normalised beta"),
        (TSV.partition("\n")[0], samples, "matrix.txt: the table has no rows"),
        ("", samples, "matrix.txt: the file is empty"),
    ],
    ids=lambda value: "",
)
def test_errors_name_the_place(tmp_path, monkeypatch, chunk, content, sheet, words):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", chunk)
    with pytest.raises(InputError, match=words):
        read(tmp_path, content, sheet)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("m.tsv.gz", gzip.compress(TSV.encode())[:-50], "m.tsv.gz: the file is damaged"),
        ("m.parquet", b"nonsense", "cannot be read as Parquet"),
        ("m.idat", b"", "m.idat: Raw arrays are not read.*getBeta"),
    ],
    ids=["cut off", "parquet", "idat"],
)
def test_unreadable_files(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    samples.to_csv(tmp_path / "s.csv")
    with pytest.raises(InputError, match=words):
        load(tmp_path, name, "s.csv")


def test_the_limits_lie_above_what_labs_bring(tmp_path, monkeypatch):
    for features, columns in (865_000, 18_000), (56_000_000, 1000), (3000, 55_000):
        limits.check_size("m", features, columns)
    monkeypatch.setattr(limits, "MOST_ON_BOTH_SIDES", 10)
    with pytest.raises(InputError, match="matrix.txt: features and samples both number over 10"):
        read(tmp_path)
