from unconfound.jobs.job import running
from unconfound.stats.decomposition import gram

with running(snakemake) as job:
    found = [
        gram(weights.residuals(stratum, job.wildcards.scaling), job.shard)
        for stratum, weights in zip(job.strata, job.load("weights"))
    ]
    job.log(f"Summed a Gram matrix of order {len(found[0]):,}.")
    job.save(found)
