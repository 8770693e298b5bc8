"""What a run says when it ends: each study's headline numbers, and what went wrong."""

import csv
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from unconfound.files import read_json

FAILURE = "Error in "
MOST_SUSPECTS = 10


def closing_lines(output: str, studies: Iterable[str], since: float) -> Iterator[str]:
    """Describe the results and the failures that are newer than `since`."""
    for study in studies:
        summary, report = Path(output, study, "summary.json"), Path(output, study, "report.html")
        if summary.exists() and report.exists() and report.stat().st_mtime >= since:
            if "cohorts" in (found := read_json(summary)):
                yield from _pooled(study, found)
            else:
                yield from _headline(study, found)
                yield from _groups(summary.parent, found["settings"])
            yield f"  Report: {report}"
    for table in *Path(output).glob("*/calibration.tsv"), *Path(output).glob("simulations/*.tsv"):
        if table.stat().st_mtime >= since:
            yield f"Wrote {table}"
    for log in sorted([*Path(output).glob("logs/*.log"), *Path(output).glob("*/logs/*.log")]):
        if log.stat().st_mtime >= since:
            _, failed, message = log.read_text("utf-8").partition(FAILURE)
            if failed:
                yield failed + message.rstrip()


def _groups(folder: Path, settings: dict[str, Any]) -> Iterator[str]:
    for name in "gene_sets", "regions":
        if settings[name] and (path := folder / f"{name}.tsv").exists():
            with open(path, encoding="utf-8", newline="") as file:
                rows = csv.DictReader(file, delimiter="\t")
                hits = sum(float(row["fdr"] or 1) <= settings["fdr"] for row in rows)
            yield f"  {name.replace('_', ' ').capitalize()} that are hits: {hits:,}"


def _pooled(name: str, summary: dict[str, Any]) -> Iterator[str]:
    yield f"{name}: {len(summary['cohorts'])} cohorts, {summary['n_features']:,} features"
    yield (
        f"  {summary['term']}: {summary['hits']:,} hits as a fixed effect, and "
        f"{summary['hits_random']:,} as a random effect."
    )
    if turned := [cohort for cohort, own in summary["cohorts"].items() if own["turned"]]:
        yield f"  Turned round, for the other reference level: {', '.join(turned)}"
    yield from _warnings(summary)


def _headline(study: str, summary: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{study}: {summary['n_samples']:,} samples, {summary['n_features']:,} features, "
        f"{summary['k']} hidden factors"
    )
    for name, term in summary["terms"].items():
        text = f"{name}: {term['finding']}"
        yield textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ")
    suspects = [*summary.get("suspect_samples", {}).items()]  # older results have none
    for sample, why in suspects[:MOST_SUSPECTS]:
        text = f"Check sample {sample!r}, which was kept: {why}."
        yield textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ")
    if more := suspects[MOST_SUSPECTS:]:
        yield f"  The report names {len(more):,} more to check."
    yield from _warnings(summary)


def _warnings(summary: dict[str, Any]) -> Iterator[str]:
    for warning in summary["warnings"]:
        yield textwrap.fill(warning, 100, initial_indent="  Warning: ", subsequent_indent="    ")
