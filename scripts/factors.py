from unconfound.jobs.job import running
from unconfound.stats.choose_k import around
from unconfound.stats.factors import factor_analysis

with running(snakemake) as job:
    found, ks = [], job.load("k")
    given = zip(job.strata, job.load("weights"), job.load("spectrum"), ks)
    for i, (stratum, weights, spectrum, k) in enumerate(given):
        tried, path = around(k, spectrum), job.store("loadings", i)
        found.append(
            factor_analysis(
                stratum, weights, job.wildcards.scaling, spectrum, tried, job.shard, path
            )
        )
        job.log(f"Scored the features on {k} factors, and for the report on {tried}.")
    job.save([across[k] for across, k in zip(found, ks)], "factors")
    job.save([list(across.values()) for across in found], "across")
