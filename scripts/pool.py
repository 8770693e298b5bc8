from unconfound.files import write_json
from unconfound.jobs.job import running
from unconfound.report.meta import write_pooled_page
from unconfound.results.cohorts import read_cohorts
from unconfound.results.features import SLICE_ROWS
from unconfound.results.meta import pool_cohorts
from unconfound.results.tsv import write_table

with running(snakemake) as job:
    settings = job.params.settings
    pooled = pool_cohorts(read_cohorts(job.params.folders), settings["term"], settings["fdr"])
    write_table(job.output.associations, pooled.associations.iter_slices(SLICE_ROWS))
    write_table(job.output.cohorts, pooled.cohorts())
    write_json(job.output.summary, pooled.summary)
    write_pooled_page(job.output.page, job.wildcards.pool, pooled)
    job.log(f"Wrote {job.output}.")
