"""Time unconfound against R and against the floors: python benchmarks/run.py [SUITE ...]"""

import compileall
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import (
    BIN,
    blas_floor,
    fit,
    frames,
    parse_floor,
    r_peer,
    run_config,
    seconds,
    workflow,
    write_study,
)
from xopen import xopen

import unconfound
from unconfound.stats.methods import METHODS

ROOT = Path(__file__).parents[1]


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def against(case, ours, peer, theirs, jobs=None):
    row(
        case,
        ours,
        peer,
        theirs,
        ours / theirs,
        max(mib for _, mib in jobs.values()) if jobs else "",
    )


def peers(folder):
    """Against R, in memory and end to end."""
    for p, n in (100_000, 100), (450_000, 200):
        write_study(folder, p, n)
        study, shape = frames(p, n), f"{p:,} × {n}"
        limma, ours = r_peer(folder, "limma")[0], fit(study)
        against(f"`fit()`, {shape}", ours, "limma, unadjusted", limma)
        against(f"`fit()`, {shape}", ours, "BLAS floor", blas_floor(p, n))
        if p == 100_000:
            ours = fit(study, method="sva", factors="permutation")
            against(f"`sva` with `permutation`, {shape}", ours, "R's sva", r_peer(folder, "sva")[0])
    script, (ours, jobs) = r_peer(folder, "script")[1], workflow(folder)
    against(f"workflow, {shape}", ours, "R: read, limma, write", script, jobs)
    row("of which diagnostics and report", jobs["diagnose"][0] + jobs["report"][0], "", "", "", "")


def overhead(folder):
    """The example, against the same rules with scripts that only make empty outputs."""
    for name in "rules", "envs", "profiles", "scripts":
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    files = (".pkl", ".bin", ".parquet", ".json", ".tsv", ".html")
    for script in (folder / "scripts").glob("*.py"):
        script.write_text(
            "import os\nfor path in snakemake.output:\n"
            f"    open(path, 'w').close() if path.endswith({files}) else os.makedirs(path)\n"
        )
    snakefile = folder / "Snakefile"
    text = snakefile.read_text().replace("unconfound.snakefile()", '"rules/module.smk"')
    snakefile.write_text(text.replace("print_closing_lines()", "pass"))
    example = {
        "matrix": str(ROOT / "resources/leukemia/matrix.tsv.gz"),
        "samples": str(ROOT / "resources/leukemia/samples.tsv"),
        "design": "sex + mol.biol",
        "test": "mol.biol",
        "levels": {"mol.biol": ["NEG", "BCR/ABL"]},
    }
    empty = workflow(folder, snakefile, **example)[0]
    against("example, `unconfound run`", workflow(folder, **example)[0], "empty scripts", empty)
    against(
        "example, `snakemake`",
        workflow(folder, ROOT / "Snakefile", **example)[0],
        "empty scripts",
        empty,
    )
    python = seconds(lambda: subprocess.run([sys.executable, "-c", ""]))
    for case, words in {
        "`unconfound --help`": [BIN / "unconfound", "--help"],
        "`import unconfound`": [sys.executable, "-c", "import unconfound"],
    }.items():
        against(
            case,
            seconds(lambda w=words: subprocess.run(w, capture_output=True)),
            "bare Python",
            python,
        )


def epic(folder):
    write_study(folder, 865_000, 1000)
    ours, jobs = workflow(folder)
    floor = parse_floor(folder / "matrix.tsv") + blas_floor(865_000, 1000)
    against("workflow, 865,000 × 1,000", ours, "parse + BLAS floors", floor, jobs)


def square(folder):
    study = frames(20_000, 5000)
    gram = np.cov(study[0].to_numpy()[:6000].T)
    floor = seconds(lambda: np.linalg.eigh(gram), 1) + blas_floor(20_000, 5000, 1)
    against("`fit()`, 20,000 × 5,000", fit(study, 1), "`eigh` + BLAS floor", floor)
    write_study(folder, 20_000, 5000)
    ours, jobs = workflow(folder)
    against("workflow, 20,000 × 5,000", ours, "`eigh` + BLAS floor", floor, jobs)


def biobank(folder):
    write_study(folder, 3000, 50_000)
    ours, jobs = workflow(folder)
    against(
        "workflow, 3,000 × 50,000",
        ours,
        "BLAS floor, transposed",
        blas_floor(50_000, 3000, 1),
        jobs,
    )


def bisulfite(folder):
    write_study(folder, 500_000, 60)
    tenth = workflow(folder)[0]
    write_study(folder, 5_000_000, 60)
    ours, jobs = workflow(folder, shards=4)
    against("workflow, 5,000,000 × 60, 4 shards", ours, "a tenth of the features", tenth, jobs)
    large, small = (fit(frames(p, 60)) for p in (2_000_000, 200_000))
    against("`fit()`, 2,000,000 × 60", large, "a tenth of the features", small)


def groups(folder):
    """Gene sets against camera, and what regions add to a workflow."""
    rng, (p, n) = np.random.default_rng(3), (20_000, 100)
    write_study(folder, p, n)
    with open(folder / "sets.gmt", "w") as file:
        for i, size in enumerate(np.geomspace(10, 500, 5000).astype(int)):
            print(i, "", *(f"g{g}" for g in rng.choice(p, size, False)), sep="\t", file=file)
    ours = fit(frames(p, n), gene_sets=folder / "sets.gmt")
    for task, peer in {"camera": "camera", "camera-own": "camera, correlations estimated"}.items():
        against("`fit()`, 20,000 × 100, 5,000 gene sets", ours, peer, r_peer(folder, task)[0])

    write_study(folder, p := 865_000, 200)
    gaps = np.where(rng.random(p) < 0.5, rng.integers(2, 300, p), 5000)  # as on an EPIC array
    sites = {"id": [f"g{i}" for i in rng.permutation(p)], "chr": np.arange(p) // 40_000}
    pl.DataFrame(sites).with_columns(pos=np.cumsum(gaps)).write_csv(folder / "sites.csv")
    without = workflow(folder, features="sites.csv")[0]
    ours, jobs = workflow(folder, features="sites.csv", regions=True)
    against("workflow, 865,000 × 200, with regions", ours, "without", without, jobs)


def cohorts(folder):
    """Twenty results folders, each with its own order of the features, and 1% of them absent."""
    result = unconfound.fit(*frames(865_000, 24), design="group", test="group", estimate="direct")
    table = pl.DataFrame({name: column.to_numpy() for name, column in result.associations.items()})
    names = [f"cohort{i}" for i in range(20)]
    for seed, name in enumerate(names):
        (folder / name).mkdir()
        own = table.sample(fraction=0.99, shuffle=True, seed=seed)
        own = own.with_columns(pl.col("effect").shuffle(seed))
        own.write_csv(folder / name / "associations.tsv", separator="\t")
        summary = result.summary | {"n_features": len(own)}
        (folder / name / "summary.json").write_text(json.dumps(summary))
    ours, jobs = run_config(folder, {"meta": {"s": {"studies": names, "term": "group"}}})
    floor = len(names) * parse_floor(folder / name / "associations.tsv")
    against("`meta`, 20 cohorts of 865,000", ours, "parse floor", floor, jobs)


def variations(matrix):
    """Each feature as a change to the values, and to the settings."""
    rng, (p, n) = np.random.default_rng(2), matrix.shape
    blank = (rng.random((p, n)) < 0.1) & (rng.random((p, 1)) < 0.5)
    controls = list(matrix.index[:300])
    yield "default", matrix, {}
    yield "`estimate: total`", matrix, {"estimate": "total"}
    for method in list(METHODS)[2:]:
        yield f"`{method}`", matrix, {"method": method, "controls": controls}
    for rule in "bcv", "permutation", n // 2 - 2:
        yield (
            f"`factors: {'half the df' if isinstance(rule, int) else rule}`",
            matrix,
            {"factors": rule},
        )
    yield "`beta`", 1 / (1 + 2 ** (8 - matrix)), {"values": "beta"}
    yield "`counts`", (2**matrix).round(), {"values": "counts"}
    yield "`intensity`", 2**matrix, {"values": "intensity"}
    yield "gaps in half the features", matrix.mask(blank), {}
    yield "`subject`", matrix, {"subject": "person"}
    yield (
        "six coefficients and a joint test",
        matrix,
        {"design": "age + arm", "test": ["age", "arm"]},
    )
    yield "`compare` with three methods", matrix, {"compare": ["bc", "dsva", "adaptive"]}


def features(folder):
    """Every feature, small and large, through `fit()` and through the workflow."""
    results = {}
    for p, n in (500, 20), (160_000, 140):
        matrix, samples = frames(p, n)
        samples.to_csv(folder / "samples.tsv", sep="\t")
        for case, values, keys in variations(matrix):
            save(values, folder / "matrix.tsv")
            results.setdefault(case, []).extend(
                [fit((values, samples), 2, **keys), workflow(folder, **keys)[0]]
            )
        save(matrix, folder / "matrix.tsv")
        for case, keys in file_variations(folder, matrix):
            results.setdefault(case, []).extend(["", workflow(folder, **keys)[0]])
    print("\n| feature | `fit()`, 500 × 20 | workflow | `fit()`, 160,000 × 140 | workflow |")
    row(*["---"] * 5)
    for case, times in results.items():
        row(case, *times)


def as_polars(matrix):
    table = pl.DataFrame(matrix.to_numpy(), list(matrix), orient="row").fill_nan(None)
    return table.insert_column(0, pl.Series("id", list(matrix.index)))


def save(matrix, path):
    as_polars(matrix).write_csv(path, separator="\t", float_precision=4)


def file_variations(folder, matrix):
    import anndata
    import rdata

    with xopen(folder / "m.tsv.gz", "wb") as file:
        file.write((folder / "matrix.tsv").read_bytes())
    as_polars(matrix).write_csv(
        folder / "m.csv", separator=";", float_precision=4, decimal_comma=True
    )
    save(matrix.T, folder / "turned.tsv")
    as_polars(matrix).write_parquet(folder / "m.parquet")
    anndata.AnnData(matrix.T).write_h5ad(folder / "m.h5ad")
    rdata.write_rds(folder / "m.rds", matrix, compression=None)
    for case, file in {
        "gzip": "m.tsv.gz",
        "decimal commas": "m.csv",
        "samples in rows": "turned.tsv",
        "Parquet": "m.parquet",
        "AnnData": "m.h5ad",
        "R's rds": "m.rds",
    }.items():
        yield case, {"matrix": file}
    yield "all exports", {"exports": ["covariates", "tensorqtl", "metal", "cleaned"]}


SUITES = {
    suite.__name__: suite
    for suite in (peers, overhead, epic, square, biobank, bisulfite, groups, cohorts, features)
}

if __name__ == "__main__":
    compileall.compile_dir(Path(unconfound.__file__).parent, quiet=1)  # as an install does
    row("case", "seconds", "against", "seconds", "ratio", "largest job, MiB")
    row(*["---"] * 6)
    for name in sys.argv[1:] or SUITES:
        with tempfile.TemporaryDirectory() as scratch:
            SUITES[name](Path(scratch))
