from unconfound.jobs.job import running
from unconfound.stats.choose_k import check_feasible, choose_k

with running(snakemake) as job:
    check_feasible(job.study, job.params.rule, job.params.needs_controls)
    found = [
        choose_k(*given, job.params.rule, job.params.seed)
        for given in zip(job.strata, job.load("weights"), job.load("spectrum"))
    ]
    job.log(f"With `factors: {job.params.rule}`, K is {' and '.join(map(str, found))}.")
    job.save(found)
