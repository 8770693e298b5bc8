import polars as pl

from unconfound.comparison import compare
from unconfound.tables import write_table
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

with running(snakemake) as job:
    outcomes = (load_outcomes(job, method) for method in job.params.methods)
    write_table(job.output[0], pl.DataFrame(compare(outcomes, job.params.level)))
    job.log(f"Compared {', '.join(job.params.methods)}.")
