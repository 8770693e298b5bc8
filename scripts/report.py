import shutil

from unconfound.jobs.job import running
from unconfound.report.findings import Findings
from unconfound.report.page import write_report

with running(snakemake) as job:
    files = job.input.summary, job.input.overview, job.input.factors, *job.input.compared[:1]
    write_report(Findings.read(job.wildcards.study, *files), job.output.page, job.output.figures)
    job.ledger.deliver(job.output.figures, job.params.basis, shutil.copy)  # --report reads these
    job.log(f"Wrote {job.output.page}.")
