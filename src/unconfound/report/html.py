"""Fill a page's template. Whatever a user named is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from unconfound.files import write_text


def write_page(path: str, template: str, **content: Any) -> None:
    environment = Environment(
        loader=PackageLoader("unconfound.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count_of": _count_of, "number": _number, "percent": "{:.0%}".format}
    write_text(path, environment.get_template(template).render(content))


def _count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _number(value: float | None) -> str:
    if value is None or value != value:
        return ""
    return f"{value:,.0f}" if value % 1 == 0 and abs(value) < 1e12 else f"{value:.3g}"
