"""`unconfound check`: everything short of the analysis."""

from tempfile import TemporaryDirectory

from unconfound.config.settings import StudySettings
from unconfound.ingest.account import describe_reading
from unconfound.ingest.assemble import ingest_files
from unconfound.matrix import blocks
from unconfound.stats.choose_k import check_feasible
from unconfound.stats.projection import project, untested_codes
from unconfound.stats.weights import weigh

MOST_CELLS = 100_000_000  # a few seconds of reading


def check_study(settings: StudySettings) -> str:
    """Read a study as a run would, and say how that went."""
    # Controls, and a feature's row of the coverage, may stand anywhere.
    most = float("inf") if settings.controls or settings.coverage else MOST_CELLS
    with blocks.using(), TemporaryDirectory() as folder:
        study = ingest_files(settings, f"{folder}/matrix.bin", most).study
        check_feasible(study, settings.factors, settings.needs_controls)
        projection = project(study.strata[0])
        weigh(study.strata[0], projection)
    gaps = f"\nFeatures with gaps: {projection.gappy.sum():,}" if projection.gappy.any() else ""
    return describe_reading(study, untested_codes(study, projection)) + gaps
