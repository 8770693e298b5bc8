import shutil

from unconfound.jobs.job import running
from unconfound.report.page import write_report

with running(snakemake) as job:
    write_report(job.load("findings"), job.output.page, job.output.figures)
    job.ledger.deliver(job.output.figures, job.params.basis, shutil.copy)  # --report reads these
    job.log(f"Wrote {job.output.page}.")
