from unconfound.blocks import total
from unconfound.decomposition import Residuals, decompose
from unconfound.workflow.job import running

with running(snakemake) as job:
    found = [
        decompose(Residuals.of(stratum, weights, job.wildcards.scaling), gram)
        for stratum, weights, gram in zip(
            job.strata, job.load("weights"), job.gather("grams", total)
        )
    ]
    job.log(f"The leading eigenvalues are {found[0].values[:5].round(2).tolist()}.")
    job.save(found)
