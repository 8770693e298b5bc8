from unconfound.jobs.job import running
from unconfound.results.replicates import check_replicates
from unconfound.stats.projection import Regression
from unconfound.stats.weights import weigh

with running(snakemake) as job:
    projections = job.gather("projections", Regression.join)
    check_replicates(job.study, projections)
    given = zip(job.strata, projections)
    found = [weigh(stratum, projection, job.params.equal_samples) for stratum, projection in given]
    job.log(f"The factors will be estimated from {found[0].used.sum():,} features.")
    job.save(found)
