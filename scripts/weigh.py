from unconfound.jobs.job import running
from unconfound.stats.projection import Regression
from unconfound.stats.weights import weigh

with running(snakemake) as job:
    given = zip(job.strata, job.gather("projections", Regression.join))
    found = [weigh(stratum, projection, job.params.equal_samples) for stratum, projection in given]
    job.log(f"The factors will be estimated from {found[0].used.sum():,} features.")
    job.save(found)
