"""The installed package, outside the checkout, and inside a lab's pipeline."""

import os
import shutil
import subprocess

import pytest
from support import ROOT, command, configure, planned, run, summary, write_toy


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of what a build needs."""
    folder = tmp_path_factory.mktemp("source")
    for name in "src", "rules", "scripts", "envs", "profiles":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "Snakefile", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "Test", "--no-gpg-sign"]:
        subprocess.run([*git, *words], cwd=folder, check=True)
    return folder


def pip(folder, *words):
    command(folder, "python", "-m", "pip", *words, "-q", "--no-deps", "--no-build-isolation")


def install(folder, what):
    """Install ahead of the checkout on Python's path, and return the environment that uses it."""
    shutil.rmtree(folder / "site", ignore_errors=True)
    pip(folder, "install", "--target", "site", what)
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    assert str(folder / "site") in command(folder, "unconfound", "profile", env=environment)
    return environment


def test_a_wheel_runs_and_only_new_code_reruns(tmp_path, source):
    pip(tmp_path, "wheel", source)
    (wheel,) = tmp_path.glob("*.whl")
    configure(tmp_path, {"toy": write_toy(tmp_path)})
    run(tmp_path, env=install(tmp_path, wheel))
    assert summary(tmp_path)["k"] == 2
    environment = install(tmp_path, wheel)
    assert "Nothing to be done" in run(tmp_path, "-n", env=environment)

    def after_changing(name):
        path = tmp_path / "site" / "unconfound" / name
        before = path.read_text()
        path.write_text(before + "\n")
        rules = set(planned(run(tmp_path, "-n", env=environment)))
        path.write_text(before)
        return rules

    assert after_changing("report/templates/style.css") == {"report", "index", "all"}
    assert after_changing("simulation/paper.py") == set()
    for name in "stats/held_out.py", "ingest/readers/text.py", "snakemake/scripts/gram.py":
        assert {"gram", "inference", "report"} <= after_changing(name)


def test_a_git_install_serves_a_labs_pipeline(tmp_path, source):
    environment = install(tmp_path, f"git+{source.as_uri()}")
    shutil.copytree(ROOT / "examples" / "pipeline", tmp_path, dirs_exist_ok=True)
    command(tmp_path, "snakemake", "--cores", "2", env=environment)
    assert summary(tmp_path, "pilot")["terms"]["group[treated]"]["hits"] >= 20
    assert {path.name for path in (tmp_path / "results").iterdir()} == {
        "pilot",
        "index.html",
        "logs",
    }
    assert "Nothing to be done" in command(tmp_path, "snakemake", "-n", env=environment)


def test_a_module_leaves_the_labs_default_target_and_wildcards_alone(tmp_path):
    (tmp_path / "Snakefile").write_text(
        "import unconfound\n"
        "module m:\n    snakefile: unconfound.snakefile()\n    config: {}\n"
        "use rule * from m as unconfound_*\n"
        "rule own:\n    input: 'a.b.txt'\n"
        "rule make:\n    output: touch('{study}.{method}.txt')\n"
    )
    assert set(planned(command(tmp_path, "snakemake", "-n"))) == {"own", "make"}
