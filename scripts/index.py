from unconfound.files import read_json
from unconfound.jobs.job import running
from unconfound.report.html import write_page

with running(snakemake) as job:
    summaries = dict(zip(job.params.studies, map(read_json, job.input.summaries)))
    pools = dict(zip(job.params.pools, map(read_json, job.input.pools)))
    write_page(job.output[0], "index.html", summaries=summaries, pools=pools)
    job.log(f"Listed {len(job.params.studies)} studies.")
