"""Which names are the samples, and which column holds the features' ids."""

from support import load, toy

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
