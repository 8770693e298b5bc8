"""Delimited text is read rightly, or refused with its cause."""

import csv

import pandas as pd
import pytest
from support import load, toy
from xopen import xopen

from unconfound import InputError
from unconfound.ingest.readers import text
from unconfound.ingest.readers.formats import open_table
from unconfound.ingest.readers.sheet import read_sheet

matrix, samples = toy(p=300, n=12)
TSV, SHEET = matrix.to_csv(sep="\t"), samples.to_csv()


@pytest.fixture(params=[150, 2**22])
def chunks(request, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", request.param)


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def read(folder, content=TSV, sheet=SHEET, name="m.txt", **keys):
    write(folder / name, content)
    write(folder / "s.txt", sheet)
    return load(folder, name, "s.txt", **keys)


def assert_read(values, expected=matrix):
    pd.testing.assert_frame_equal(values, expected, check_names=False, rtol=1e-12)


def described(notes):
    return pd.concat([pd.Series(notes, matrix.index, name="note").fillna("x"), matrix], axis=1)


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize(
    "closing", [{}, {"g250": '5" end'}, {"g250": '5"'}, {"g221": '"'}], ids=str
)
def test_a_stray_quote_is_named_by_its_line(tmp_path, chunks, separator, closing):
    frame = described({"g220": '"short', **closing})
    with pytest.raises(InputError, match=r"line 222 \('g220'\) has a quote"):
        read(tmp_path, frame.to_csv(sep=separator, quoting=csv.QUOTE_NONE))


def test_a_quote_left_open_in_a_sheet_takes_no_sample(tmp_path):
    with pytest.raises(InputError, match=r"line 3 \('b'\) has a quote"):
        read_sheet(write(tmp_path / "s", 'id,group,note\na,x,\nb,y,"odd\nc,x\n'))


def test_quoted_line_breaks_stay_in_their_cells(tmp_path, chunks):
    frame = described({id_: f'one, "two"\n\n# {id_}' for id_ in matrix.index[::3]})
    values, found = read(tmp_path, frame.to_csv())
    assert_read(values)
    assert found.features["note"].to_list() == frame["note"].to_list()


def test_the_decimal_mark_may_show_late(tmp_path, chunks):
    late = matrix.abs().round(3) + 1
    late[:250] = 0

    def saved(separator):
        cells = late.map(lambda value: f"{value:.3f}".replace(".", ",") if value else "0")
        return cells.to_csv(sep=separator)

    assert_read(read(tmp_path, saved(";"))[0], late)
    with pytest.raises(InputError, match="Set `decimal"):
        read(tmp_path, saved("\t"))
    with pytest.raises(InputError, match="Set `decimal"):
        read(tmp_path, saved(","))
    assert_read(read(tmp_path, saved("\t"), decimal=",", design="group")[0], late)


def geo(*fields):
    lines = ("\t".join([f"!{key}", *(f'"{cell}"' for cell in cells)]) for key, cells in fields)
    return "\n".join(lines) + "\n!series_matrix_table_begin\n"


def test_geo_channels_and_repeated_keys_keep_their_own_columns(tmp_path):
    header = geo(
        ("Sample_geo_accession", ["a", "b"]),
        ("Sample_characteristics_ch1", ["drug: x", "drug: y"]),
        ("Sample_characteristics_ch1", ["drug: z", "title: t"]),
        ("Sample_characteristics_ch2", ["drug: y", "drug: x"]),
        ("Sample_characteristics_ch2", ["age: 1", "age: 2"]),
    )
    assert read_sheet(write(tmp_path / "s", header)).columns == {
        "geo_accession": ["a", "b"],
        "drug": ["x", "y"],
        "drug_2": ["z", ""],
        "title": ["", "t"],
        "drug_ch2": ["y", "x"],
        "age": ["1", "2"],
    }


def test_a_geo_cell_may_hold_line_breaks_and_quotes(tmp_path):
    fields = [("Sample_characteristics_ch1", f"{c}: " + samples[c].astype(str)) for c in samples]
    header = geo(
        ("Series_summary", ['a 5" dish\rand more']),
        ("Sample_title", ['"one"\rtwo'] * 12),
        ("Sample_geo_accession", samples.index),
        *fields,
    )
    content = f"{header}{TSV}!series_matrix_table_end\n"
    assert_read(read(tmp_path, content, content)[0])
    assert read_sheet(str(tmp_path / "s.txt")).columns["title"] == ['"one" two'] * 12


def test_an_illumina_sheet_ends_with_its_section(tmp_path, chunks):
    cloud = samples.assign(more="x", group="other").to_csv()
    sheet = f"[Header],,,\nRunName,x,,\n[BCLConvert_Data],,,\n{SHEET},,,\n[Cloud_Data]\n{cloud}"
    assert read_sheet(write(tmp_path / "s", sheet)).columns["group"] == list(samples["group"])


def test_an_illumina_sheet_as_a_workbook(tmp_path):
    rows = [["[Header]"], ["Date", "today"], ["[Data]"], ["id", "group"], ["a", "x"], ["b", "y"]]
    pd.DataFrame(rows).to_excel(tmp_path / "s.xlsx", header=False, index=False)
    assert read_sheet(str(tmp_path / "s.xlsx")).columns == {"id": ["a", "b"], "group": ["x", "y"]}


def test_olinks_wide_export(tmp_path, chunks):
    assays = ["IL6", "IL6", *matrix.index[2:]]
    rows = [
        ["study", "NPX Manager"],
        ["Panel", *["Inflammation"] * 302],
        ["Assay", *assays, "Plate ID", "QC Deviation from median"],
        ["OlinkID", *(f"OID{i}" for i in range(300)), "", ""],
        [],
        *([id_, *map(str, matrix[id_]), "plate1", "0.02"] for id_ in matrix),
        [],
        ["LOD", *["1.1"] * 300, "", ""],
        ["Missing Data freq.", *["0%"] * 300, "", ""],
    ]
    values, found = read(tmp_path, "\n".join(map(";".join, rows)))
    assert_read(values, matrix.set_axis(["IL6_OID0", "IL6_OID1", *assays[2:]]))
    assert not found.study.account["samples"]


@pytest.mark.parametrize(
    ("above", "header"),
    [
        ("# by Ann, on Monday\n", "id,group"),
        ("# by Ann, on Monday, at 5\n#v2, final copy, ok\n", "id,group"),
        ('# a,"b\n', "id,group"),
        ("# by Ann, on Monday\n", "#id,group"),
        ("", "#id,group"),
        ("", "# id,group"),
    ],
)
def test_a_comment_is_told_from_a_header(tmp_path, above, header):
    path = write(tmp_path / "s", f"{above}{header}\na,x\nb,y\nc,x\nd,y\n")
    assert read_sheet(path).columns == {header[:-6]: list("abcd"), "group": list("xyxy")}


@pytest.mark.parametrize("units", [",,," + "," * 10, ",text" + ",ng/ml" * 12, ",text" + "," * 12])
def test_a_row_of_units_is_no_feature(tmp_path, units):
    assert_read(read(tmp_path, described({}).to_csv().replace("\n", f"\n{units}\n", 1))[0])


def test_none_among_doses_is_not_taken_for_missing(tmp_path):
    sheet = samples.assign(dose=["None", "1", "2"] * 4).to_csv()
    with pytest.raises(InputError, match=r"row 2: .*'None' could mean zero or missing.*C\(dose\)"):
        read(tmp_path, sheet=sheet, design="dose + group")
    assert_read(read(tmp_path, sheet=sheet, design="C(dose) + group")[0])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("id_", ["µ", "Größe – 5 °C", "café"])
def test_encodings(tmp_path, encoding, id_):
    renamed = matrix.rename({"g299": id_})
    content = renamed.to_csv(sep="\t").encode(encoding)
    assert_read(read(tmp_path, content, SHEET.encode(encoding))[0], renamed)


def test_a_letter_past_the_start_is_never_garbled(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "ENCODING_BYTES", 1000)
    renamed = matrix.rename({"g0": "a\x7fb", "g299": "café"})
    assert_read(read(tmp_path, renamed.to_csv())[0], renamed)
    with pytest.raises(InputError, match=r"m.txt: near .*caf.*Save it as UTF-8"):
        read(tmp_path, renamed.to_csv().encode("cp1252"))


def test_annotation_and_controls_match_however_an_accent_is_stored(tmp_path):
    features = write(tmp_path / "f.csv", "id,symbol\ncafe\u0301,A\ng1,B\n")
    controls = write(tmp_path / "c.csv", 'cafe\u0301\n"g2",\n,\n')
    content = matrix.rename({"g0": "café"}).to_csv()
    found = read(tmp_path, content, features=features, controls=controls)[1]
    assert found.features[:2].rows() == [("café", "A"), ("g1", "B")]
    assert found.study.strata[0].controls.nonzero()[0].tolist() == [0, 2]


def test_text_named_as_a_workbook(tmp_path):
    assert_read(read(tmp_path, name="m.xls")[0])


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("damage", [lambda b: b[:-50], lambda b: b[:12] + bytes(99) + b[111:]])
def test_damaged_archives(tmp_path, suffix, damage):
    path = tmp_path / f"m.tsv.{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write(TSV)
    with pytest.raises(InputError, match="the file is damaged"):
        open_table(write(path, damage(path.read_bytes())))
