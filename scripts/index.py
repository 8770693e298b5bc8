from unconfound.files import read_json
from unconfound.jobs.job import running
from unconfound.report.index import write_index

with running(snakemake) as job:
    write_index(dict(zip(job.params.studies, map(read_json, job.input.summaries))), job.output[0])
    job.log(f"Listed {len(job.params.studies)} studies.")
