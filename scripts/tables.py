import polars as pl

from unconfound.files import write_json
from unconfound.jobs.job import running
from unconfound.results.associations import write_associations
from unconfound.results.features import read_features
from unconfound.results.tsv import write_table

with running(snakemake) as job:
    result = job.load("results")
    write_associations(job.output.associations, result, read_features(job.input.features))
    write_table(
        job.output.factors, pl.DataFrame({"sample": result.study.samples, **result.factors})
    )
    write_json(job.output.summary, result.summary)
    job.log(f"Wrote {job.output}.")
