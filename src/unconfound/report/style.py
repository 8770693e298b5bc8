"""The look that all figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from unconfound.files import replacing

BLUE, ORANGE, GREY, INK = "#0b6aa8", "#d55e00", "#9aa3ab", "#222a31"
WIDTH = 7.2  # inches: two columns of a journal
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "unconfound",
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "savefig.dpi": 250,
}


@contextmanager
def drawing(path: str | Path, height: float) -> Iterator[Figure]:
    """Yield a figure, and save it as SVG."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The text stays text, so a viewer's own fonts supply what ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((WIDTH, height), layout="constrained")
        yield figure
        with replacing(path) as partial:
            figure.savefig(partial, format="svg", metadata={"Date": None})


def log_scale(axes: Any, symmetric: bool = False) -> None:
    """A logarithmic y axis with plain numbers."""
    axes.set_yscale("symlog" if symmetric else "log")
    axes.minorticks_off()
    low, high = axes.get_ylim()
    if not symmetric and high / low < 100:
        axes.yaxis.set_major_locator(
            matplotlib.ticker.LogLocator(subs=(1, 2, 5) if high / low > 5 else "all")
        )
    axes.yaxis.set_major_formatter("{x:,g}")


def whole_ticks(axes: Any) -> None:
    axes.locator_params("x", integer=True, min_n_ticks=1)


def short(text: str, length: int = 32) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= length else f"{text[: length - 1]}…"
