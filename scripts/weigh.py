from unconfound.jobs.job import running
from unconfound.stats.projection import Regression
from unconfound.stats.weights import weigh

with running(snakemake) as job:
    found = list(map(weigh, job.strata, job.gather("projections", Regression.join)))
    job.log(f"The factors will be estimated from {found[0].used.sum():,} features.")
    job.save(found)
