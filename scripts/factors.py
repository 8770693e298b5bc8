from dataclasses import replace

from unconfound.jobs.job import running
from unconfound.stats.choose_k import around
from unconfound.stats.factors import factor_analysis

with running(snakemake) as job:
    found, given = [], zip(job.strata, job.load("weights"), job.load("spectrum"), job.load("k"))
    for i, (stratum, weights, spectrum, k) in enumerate(given):
        scaling, tried, path = job.wildcards.scaling, around(k, spectrum), job.store("loadings", i)
        found.append(factor_analysis(stratum, weights, scaling, spectrum, tried, job.shard, path))
        job.log(f"Scored the features on {k} factors, and for the report on {tried}.")
    by_rule = isinstance(job.params.rule, str)
    job.save([replace(factors, k=k, by_rule=by_rule) for factors, k in zip(found, job.load("k"))])
