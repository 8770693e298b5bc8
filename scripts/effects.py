from unconfound.jobs.job import running
from unconfound.stats.methods import METHODS

with running(snakemake) as job:
    method, given = METHODS[job.wildcards.method], zip(job.evidence(), job.load("adjustments"))
    found = [method.effects(evidence, adjustment) for evidence, adjustment in given]
    job.log(f"Adjusted {len(found[0].df):,} features by {job.wildcards.method}.")
    job.save(found)
