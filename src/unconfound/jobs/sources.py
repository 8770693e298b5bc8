"""The files that a study reads, once a pattern is filled from the sample sheet."""

import os
from functools import cache

from unconfound.config.settings import StudySettings
from unconfound.errors import InputError
from unconfound.files import signature

OF_SAMPLE = "matrix of "


def study_files(settings: StudySettings) -> dict[str, str]:
    """Paths by their role. A sheet that is absent or faulty names none: ingestion will say why."""
    files = settings.files
    if settings.per_sample:
        del files["matrix"]
        if os.path.isfile(settings.samples):
            files |= _sample_files(settings.model_dump_json(), _stamp(settings.samples))
    return files


def matrix_files(settings: StudySettings) -> list[str]:
    return [path for role, path in study_files(settings).items() if role.startswith("matrix")]


def state(path: str) -> tuple[str | None, int]:
    """What tells a changed or replaced file. Every job asks, so a file is read only once."""
    return _signature(path, _stamp(path)), os.stat(path).st_mtime_ns


def _stamp(path: str) -> tuple[int, ...]:
    found = os.stat(path)
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@cache
def _signature(path: str, stamp: tuple[int, ...]) -> str | None:
    return signature(path)


@cache
def _sample_files(settings: str, stamp: tuple[int, ...]) -> dict[str, str]:
    # The readers are slow to import, and only a study with a pattern needs them this early.
    from unconfound.ingest.assemble import sample_files

    try:
        found = sample_files(StudySettings.model_validate_json(settings))
    except InputError:
        return {}
    return {OF_SAMPLE + sample: path for sample, path in found.items()}
