"""The record of what was read: each file's checksum, and the size of the study."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unconfound.files import checksum
from unconfound.study import Study


@contextmanager
def checksums(files: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Hash the files while the body reads them. The dictionary is filled once it has ended."""
    found: dict[str, Any] = {}
    with ThreadPoolExecutor(1) as pool:
        pending = {key: pool.submit(checksum, path) for key, path in files.items()}
        yield found
    for key, digest in pending.items():
        found[key] = {"file": Path(files[key]).name, "sha256": digest.result()}


def shape(study: Study) -> dict[str, int]:
    return {
        "features": study.rows.shape[0],
        "samples": study.rows.shape[1],
        "coefficients": sum(len(stratum.design.tested) for stratum in study.strata),
    }
