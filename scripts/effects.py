from unconfound.jobs.job import running
from unconfound.stats.effects import estimate_effects

with running(snakemake) as job:
    given = zip(job.strata, job.load("adjustment"), job.load("projections"), job.load("factors"))
    found = [estimate_effects(job.wildcards.method, *parts, job.shard) for parts in given]
    job.log(f"Adjusted {len(found[0].df):,} features by {job.wildcards.method}.")
    job.save(found)
