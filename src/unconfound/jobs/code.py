"""Rerun a step when its code changes, and only then."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

from unconfound.files import replacing

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^ *from (unconfound[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def fingerprint(script: Path) -> str:
    """A hash of a script, of the modules that it reaches, and of their templates."""
    seen, waiting = set(), [script]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _needs(path)
    digests = sorted(hashlib.sha256(_text(path).encode()).digest() for path in seen)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def undated(script: Path) -> str:
    """A copy of a script that looks old.

    Snakemake reruns whatever is older than its script, and every reinstall makes the scripts new.
    Real changes are caught by the fingerprint.
    """
    copy = Path(".snakemake", "unconfound", fingerprint(script), script.name).absolute()
    if not copy.exists():
        with replacing(copy) as partial:
            partial.write_text(_text(script), "utf-8")
            os.utime(partial, (0, 0))
    return str(copy)


@cache
def _text(path: Path) -> str:
    return path.read_text("utf-8")


@cache
def _needs(path: Path) -> list[Path]:
    candidates = []
    for module, names in IMPORT.findall(_text(path)):
        place = PACKAGE.joinpath(*module.split(".")[1:])
        if place != PACKAGE:  # the version number alone changes no result
            candidates += [place.with_suffix(".py"), place / "__init__.py"]
        candidates += [place / f"{name}.py" for name in re.findall(r"\w+", names)]
    if "PackageLoader" in _text(path):
        candidates += path.parent.glob("templates/*")
    return [candidate for candidate in candidates if candidate.is_file()]
