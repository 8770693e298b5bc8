"""A study's report: its figures as files, and one page that embeds them."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from unconfound.files import write_text
from unconfound.report import factor_figures, term_figures
from unconfound.report.captions import CAPTIONS
from unconfound.report.html import write_page
from unconfound.results.diagnostics.findings import Findings

Drawing = tuple[Callable[..., None], int, str, tuple[Any, ...]]


def write_report(findings: Findings, page: str, folder: str) -> None:
    figures, captions = {}, []
    for draw, number, subject, arguments in _drawings(findings):
        path = Path(folder, f"{draw.__name__}-{number}.svg")
        draw(path, *arguments)
        # As an image, a figure can run no script and clash with no other figure's ids.
        figures[path.stem] = b64encode(path.read_bytes()).decode()
        captions.append(f"{path.name}: {subject}. {CAPTIONS[draw.__name__]}\n")
    write_text(Path(folder, "captions.txt"), "\n".join(captions))
    write_page(
        page,
        "report.html",
        **vars(findings),
        plotted=findings.plotted,
        figures=figures,
        captions=CAPTIONS,
    )


def _drawings(findings: Findings) -> Iterator[Drawing]:
    """Each figure's function, its number among its kind, its subject, and its arguments."""
    for number, stratum in enumerate(findings.strata, 1):
        wanted = [factor_figures.spectrum]
        if stratum.k:
            wanted += [factor_figures.confounding, factor_figures.samples]
            wanted += [factor_figures.sheet] if stratum.sheet.explained else []
        subject = findings.name + (f", {stratum.name} subjects" * (len(findings.strata) > 1))
        yield from ((draw, number, subject, (stratum,)) for draw in wanted)
    for number, name in enumerate(findings.plotted, 1):
        overview, term = findings.overviews[name], findings.summary["terms"][name]
        followed = findings.across_k[name].runs, term["k"], overview.labels, term["joint"]
        yield term_figures.sensitivity, number, name, followed
        yield term_figures.pvalues, number, name, (overview,)
        if "volcano" in overview.points:
            yield term_figures.effects, number, name, (overview, findings.summary["scale"])
        if "manhattan" in overview.points:
            yield term_figures.manhattan, number, name, (overview,)
        if findings.regions and (top := findings.regions.terms.get(name)) and top.profiles:
            beta = findings.summary["settings"]["values"] == "beta"
            scale = "methylation" if beta else findings.summary["scale"]
            yield term_figures.regions, number, name, (top.profiles, scale)
