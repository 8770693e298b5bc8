"""Put a method's results together again from the files of its jobs."""

from collections.abc import Iterable

from unconfound.analysis import Outcome
from unconfound.projection import Regression
from unconfound.workflow.job import Job, gather, unpickle


def load_outcomes(job: Job, method: str) -> list[Outcome]:
    def own(paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path.split("/")[-2] == method]

    (adjustments,) = map(unpickle, own(job.input.adjustments))
    projections = job.gather("projections", Regression.join)
    effects = gather(own(job.input.effects), Regression.join)
    return [Outcome(method, *parts) for parts in zip(job.strata, projections, adjustments, effects)]
