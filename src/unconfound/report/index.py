"""The page that compares all studies."""

from typing import Any

from unconfound.report.html import write_page


def write_index(summaries: dict[str, Any], path: str) -> None:
    write_page(path, "index.html", summaries=summaries)
