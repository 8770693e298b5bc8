import re
import sys
import time
from functools import cache
from pathlib import Path

from snakemake.exceptions import WorkflowError

from unconfound import InputError
from unconfound.stats.methods import METHODS
from unconfound.report.captions import CAPTIONS
from unconfound.config.settings import Config, validate
from unconfound.jobs.code import fingerprint, undated
from unconfound.jobs.plan import Plan
from unconfound.jobs.sizing import simulation_mem_mb, simulation_minutes
from unconfound.jobs.terminal import closing_lines

try:
    settings = validate(Config, config, "config")
except InputError as error:
    raise WorkflowError(str(error)) from None

plan = Plan(settings, cache(lambda path: any(rule.is_producer(path) for rule in workflow.rules)))

STARTED = time.time()
ROOT = Path(str(workflow.current_basedir)).parent
OUTPUT = str(Path(settings.output))
NAMES = "|".join(map(re.escape, settings.studies)) or "(?!)"
STUDY = f"{OUTPUT}/{{study}}"
WORK = f"{STUDY}/work"
LOGS = f"{STUDY}/logs"
SIMULATIONS = f"{OUTPUT}/simulations"


def result(path):
    """An output path that matches the configured studies and no other name.

    The constraint is in the path, so that it does not bind an importing pipeline's wildcards.
    """
    return path.replace("{study}", f"{{study,{NAMES}}}")


def intermediate(path, folder=False):
    output = directory(result(path)) if folder else result(path)
    return output if settings.keep_intermediates else temp(output)


def code(script):
    return fingerprint(ROOT / "scripts" / script)


def step(script):
    return undated(ROOT / "scripts" / script)


def setting(name):
    return lambda wildcards: getattr(plan.settings(wildcards), name)


def work(pattern, methods=None):
    """Files of a study's work folder: one for each shard, or else for the job's own.

    `{method}` is each of `methods`, or the job's own, or the study's; `{scaling}` follows from it.
    """

    def paths(wildcards):
        own = dict(wildcards.items())
        names = (
            methods(wildcards) if methods else [own.get("method", plan.settings(wildcards).method)]
        )
        found = [
            f"{OUTPUT}/{wildcards.study}/work/"
            + pattern.format(
                method=name, scaling=own.get("scaling", METHODS[name].scaling), shard=shard
            )
            for name in names
            for shard in ([own["shard"]] if "shard" in own else plan.shards(wildcards))
        ]
        return list(dict.fromkeys(found))

    return paths


def ingested():
    return {"study": f"{WORK}/study.pkl", "matrix": f"{WORK}/matrix.bin"}


def estimates(methods=None):
    """All that a method's tests are made from."""
    return {
        **ingested(),
        "features": f"{WORK}/features.parquet",
        "projections": work("projection.{shard}.pkl"),
        "weights": f"{WORK}/weights.pkl",
        "loadings": work("{scaling}/loadings.{shard}", methods),
        "adjustments": work("{method}/adjustment.pkl", methods),
        "effects": work("{method}/effects.{shard}.pkl", methods),
    }


def compared(wildcards):
    others = plan.settings(wildcards).methods[1:]
    tables = [f"{OUTPUT}/{wildcards.study}/compare/{method}.tsv" for method in others]
    return [f"{OUTPUT}/{wildcards.study}/comparison.tsv", *tables] if others else []


def for_studies(path, wanted=lambda study: True):
    return [f"{OUTPUT}/{name}/{path}" for name, study in settings.studies.items() if wanted(study)]


def print_closing_lines():
    for line in closing_lines(OUTPUT, settings.studies, STARTED):
        print(line, file=sys.stderr)
