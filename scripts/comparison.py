import polars as pl

from unconfound.jobs.job import running
from unconfound.jobs.outcomes import load_outcomes
from unconfound.results.comparison import compare
from unconfound.results.tsv import write_table

with running(snakemake) as job:
    outcomes = (load_outcomes(job, method) for method in job.params.methods)
    write_table(job.output[0], pl.DataFrame(compare(outcomes, job.params.level)))
    job.log(f"Compared {', '.join(job.params.methods)}.")
