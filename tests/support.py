"""Made-up studies, and ways to run the product on them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from unconfound import fit
from unconfound.config.settings import StudySettings
from unconfound.ingest.assemble import ingest_files
from unconfound.matrix import blocks

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
LEUKEMIA = {
    "design": "sex + mol.biol",
    "test": "mol.biol",
    "estimate": "direct",
    "levels": {"mol.biol": ["NEG", "BCR/ABL"]},
}
TOY = {"design": "age + group", "test": "group", "estimate": "direct"}
NUMBERS = ["effect", "se", "statistic", "df", "p_value", "fdr", "q_value", "n", "p_unadjusted"]
BESIDE = ["effect_total", "p_total", "effect_direct", "p_direct"]


def read_study(folder):
    matrix = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0)
    return matrix, pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str, index_col=0)


def toy(seed=0, p=300, n=30, k=2, gaps=0.0):
    """Hidden factors that go with `group`, and effects on the first ten features."""
    rng = np.random.default_rng(seed)
    treated = np.arange(n) % 2
    hidden = rng.normal(size=(k, n)) + treated
    values = 8 + rng.normal(size=(p, k)) @ hidden + rng.normal(size=(p, n))
    values[:10] += 3 * treated
    values[(rng.random((p, n)) < gaps) & (rng.random((p, 1)) < 0.5)] = np.nan
    ids = pd.Index([f"s{i}" for i in range(n)], name="sample")
    columns = {
        "group": np.where(treated, "treated", "control"),
        "age": rng.uniform(20, 80, n).round(1),
        "site": np.array(["a", "b", "c"])[np.arange(n) % 3],
    }
    features = pd.Index([f"g{i}" for i in range(p)], name="feature")
    return pd.DataFrame(values.round(6), features, ids), pd.DataFrame(columns, ids)


def fit_toy(matrix, samples, **keys):
    return fit(matrix, samples, **(TOY | keys))


def assert_same(first, second, rtol=1e-8):
    columns = [*NUMBERS, *first.columns.intersection(BESIDE)]
    np.testing.assert_allclose(first[columns], second[columns], rtol=rtol, atol=1e-12)


def write_toy(folder, name="toy", frames=None, **keys):
    """Write a study's files, and return its settings."""
    files = {"matrix": f"{name}.tsv", "samples": f"{name}.samples.tsv"}
    for frame, file in zip(frames or toy(), files.values()):
        frame.to_csv(folder / file, sep="\t")
    return files | {"values": "continuous"} | TOY | keys


def load(folder, matrix, samples, **keys):
    """Ingest files; return the values as a frame, and all that was found."""
    given = {
        "matrix": str(folder / matrix),
        "samples": str(folder / samples),
        "values": "continuous",
    }
    with blocks.using(2):
        found = ingest_files(StudySettings(**(given | TOY | keys)), str(folder / "matrix.bin"))
    study = found.study
    ids = found.features["feature"].to_list()
    return pd.DataFrame(study.rows[0 : len(ids)], ids, study.samples), found


def command(folder, *words, ok=True, **options):
    """Run one of the environment's programs, and return all that it printed."""
    done = subprocess.run(
        [BIN / words[0], *map(str, words[1:])],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        **options,
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def configure(folder, studies, **top):
    (folder / "config.yaml").write_text(yaml.safe_dump({"studies": studies, **top}))


def run(folder, *options, **keywords):
    return command(folder, "unconfound", "run", "config.yaml", "--cores", "2", *options, **keywords)


def planned(output):
    """The rules in Snakemake's table of jobs, with their counts."""
    table = output.partition("Job stats:")[2].partition("\ntotal")[0].splitlines()[3:]
    return {rule: int(count) for rule, count in map(str.split, table)}


def table(path):
    return pd.read_csv(path, sep="\t", float_precision="round_trip")


def summary(folder, study="toy"):
    return json.loads((folder / "results" / study / "summary.json").read_text())


def run_r(folder, script, package="edgeR"):
    probe = ["Rscript", "-e", f"library({package})"]
    try:
        subprocess.run(probe, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs R with {package}")
    subprocess.run(["Rscript", "-e", f"library({package}); {script}"], cwd=folder, check=True)
