"""Killed jobs and full disks."""

import os
import resource
import signal
import subprocess

import pytest
from support import BIN, configure, run, write_toy

STEPS = [
    "ingest",
    "project",
    "weigh",
    "gram",
    "decompose",
    "choose_k",
    "factors",
    "confounding",
    "effects",
    "inference",
    "diagnose",
    "report",
    "index",
]
RESULTS = ["associations.tsv", "factors.tsv", "summary.json", "report.html"]

# Kills each step's script once, as it is about to move an output into place.
SABOTAGE = """
import os, signal, sys

def kill_once(event, arguments):
    marker = sys.argv[0].split(".")[-2] + ".killed"
    if event == "os.rename" and ".partial." in str(arguments[0]) and not os.path.exists(marker):
        open(marker, "w").close()
        os.kill(os.getpid(), signal.SIGKILL)

if ".snakemake/scripts" in " ".join(sys.orig_argv[1:2]):
    sys.addaudithook(kill_once)
"""


def prepare(folder):
    configure(folder, {"toy": write_toy(folder)})
    for path in folder.glob("*.tsv"):
        path.chmod(0o444)
    return folder


def contents(folder):
    paths = [*folder.glob("*.tsv"), *(folder / "results" / "toy" / name for name in RESULTS)]
    return {path.name: path.read_bytes() for path in paths if path.exists()}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = prepare(tmp_path_factory.mktemp("clean"))
    run(folder)
    return contents(folder)


def test_a_run_survives_the_killing_of_each_step(tmp_path, expected):
    (prepare(tmp_path) / "sitecustomize.py").write_text(SABOTAGE)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    for step in STEPS:
        run(tmp_path, ok=False, env=environment)
        assert (tmp_path / f"{step}.killed").exists()
        assert contents(tmp_path).items() <= expected.items()
        assert ("summary.json" in contents(tmp_path)) == (step in STEPS[-3:])
    run(tmp_path, env=environment)
    assert contents(tmp_path) == expected
    assert not list(tmp_path.glob("results/**/.partial.*"))


def test_a_run_survives_the_killing_of_snakemake_itself(tmp_path, expected):
    words = [BIN / "unconfound", "run", "config.yaml", "--cores", "2"]
    options = {"stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(words, cwd=prepare(tmp_path), **options) as first:
        assert any(b"rule weigh" in line for line in first.stderr)
        os.killpg(first.pid, signal.SIGSTOP)
        refusal = run(tmp_path, ok=False)
        os.killpg(first.pid, signal.SIGKILL)
    assert "cannot be locked" in refusal
    run(tmp_path)
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("room", [40_000, 100_000])
def test_a_run_survives_a_lack_of_room(tmp_path, expected, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "Error in toy: " in run(prepare(tmp_path), ok=False, preexec_fn=limit)
    assert contents(tmp_path).items() < expected.items()
    run(tmp_path)
    assert contents(tmp_path) == expected
