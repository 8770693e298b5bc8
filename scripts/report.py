import shutil
from dataclasses import replace

from unconfound.jobs.job import running
from unconfound.report.page import write_report

with running(snakemake) as job:
    groups = {name: job.load(name) for name in ("gene_sets", "regions") if job.input[name]}
    write_report(replace(job.load("findings"), **groups), job.output.page, job.output.figures)
    job.ledger.deliver(job.output.figures, job.params.basis, shutil.copy)  # --report reads these
    job.log(f"Wrote {job.output.page}.")
