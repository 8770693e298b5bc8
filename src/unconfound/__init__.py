"""Association tests for omics data, adjusted for hidden confounders."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from unconfound.errors import InputError

if TYPE_CHECKING:
    from unconfound.api import Result, fit

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "fit", "snakefile"]


def snakefile() -> str:
    """Return the path of the workflow's Snakefile, for Snakemake's `module` statement."""
    package = Path(__file__).parent
    in_wheel = package / "snakemake" / "Snakefile"
    return str(in_wheel if in_wheel.exists() else package.parents[1] / "Snakefile")


def __getattr__(name: str) -> Any:
    # Every job imports this package, and most of them need neither pandas nor the readers.
    if name in ("Result", "fit"):
        from unconfound import api

        return getattr(api, name)
    raise AttributeError(f"module 'unconfound' has no attribute {name!r}")
