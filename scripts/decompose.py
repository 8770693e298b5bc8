from unconfound.jobs.job import running
from unconfound.matrix.blocks import total
from unconfound.stats.decomposition import decompose

with running(snakemake) as job:
    found = [
        decompose(weights.residuals(stratum, job.wildcards.scaling), gram)
        for stratum, weights, gram in zip(
            job.strata, job.load("weights"), job.gather("grams", total)
        )
    ]
    job.log(f"The leading eigenvalues are {found[0].values[:5].round(2).tolist()}.")
    job.save(found)
