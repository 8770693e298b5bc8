from unconfound.jobs.job import running
from unconfound.stats.projection import project

with running(snakemake) as job:
    found = [project(stratum, job.shard) for stratum in job.strata]
    job.log(f"Fitted {len(found[0].df):,} features, {found[0].gappy.sum():,} of them with gaps.")
    job.save(found)
