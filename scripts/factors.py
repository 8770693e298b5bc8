from unconfound.factors import factor_analysis
from unconfound.workflow.job import running

with running(snakemake) as job:
    found = []
    given = zip(job.strata, job.load("weights"), job.load("spectrum"), job.load("k"))
    for i, (stratum, weights, spectrum, k) in enumerate(given):
        path = job.store("loadings", i)
        found += factor_analysis(
            stratum, weights, job.wildcards.scaling, spectrum, [k], job.shard, path
        )
        job.log(f"Scored {found[-1].loadings.shape[0]:,} features on {k} factors.")
    job.save(found)
