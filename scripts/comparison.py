import polars as pl

from unconfound.jobs.job import running
from unconfound.results.comparison import compare
from unconfound.results.tsv import write_table

with running(snakemake) as job:
    write_table(job.output[0], pl.DataFrame(compare(job.load_all("results"))))
    job.log(f"Wrote {job.output}.")
