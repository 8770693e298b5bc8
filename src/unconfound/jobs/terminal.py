"""What a run says when it ends: each study's headline numbers, and what went wrong."""

import csv
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from unconfound.files import read_json

FAILURE = "Error in "
MOST_SUSPECTS = 10


def closing_lines(output: str, studies: Iterable[str], since: float) -> Iterator[str]:
    """Describe the results and the failures that are newer than `since`."""
    for study in studies:
        summary, report = Path(output, study, "summary.json"), Path(output, study, "report.html")
        if summary.exists() and report.exists() and report.stat().st_mtime >= since:
            yield from _headline(study, summary)
            yield from _groups(summary)
            yield f"  Report: {report}"
    for table in *Path(output).glob("*/calibration.tsv"), *Path(output).glob("simulations/*.tsv"):
        if table.stat().st_mtime >= since:
            yield f"Wrote {table}"
    for log in sorted([*Path(output).glob("logs/*.log"), *Path(output).glob("*/logs/*.log")]):
        if log.stat().st_mtime >= since:
            _, failed, message = log.read_text("utf-8").partition(FAILURE)
            if failed:
                yield failed + message.rstrip()


def _groups(summary: Path) -> Iterator[str]:
    settings = read_json(summary)["settings"]
    for name in "gene_sets", "regions":
        if settings[name] and (path := summary.with_name(f"{name}.tsv")).exists():
            with open(path, encoding="utf-8", newline="") as file:
                rows = csv.DictReader(file, delimiter="\t")
                hits = sum(float(row["fdr"] or 1) <= settings["fdr"] for row in rows)
            yield f"  {name.replace('_', ' ').capitalize()} that are hits: {hits:,}"


def _headline(study: str, path: Path) -> Iterator[str]:
    summary = read_json(path)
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
    for warning in summary["warnings"]:
        yield textwrap.fill(warning, 100, initial_indent="  Warning: ", subsequent_indent="    ")
