from unconfound.projection import Regression
from unconfound.weights import weigh
from unconfound.workflow.job import running

with running(snakemake) as job:
    found = list(map(weigh, job.strata, job.gather("projections", Regression.join)))
    job.log(f"The factors will be estimated from {found[0].used.sum():,} features.")
    job.save(found)
