"""Put a method's results together again from the files of its jobs."""

from dataclasses import replace

from unconfound.jobs.job import Job
from unconfound.stats.analysis import Outcome
from unconfound.stats.projection import Regression


def load_outcomes(job: Job, method: str) -> list[Outcome]:
    given = zip(
        job.strata,
        job.gather("projections", Regression.join),
        job.gather("adjustments", next, method),
        job.gather("effects", Regression.join, method),
    )
    # The two fits have the same counts and means, of which one copy is enough.
    return [
        Outcome(method, stratum, plain, adjustment, replace(effects, n=plain.n, mean=plain.mean))
        for stratum, plain, adjustment, effects in given
    ]
