import os

from unconfound.jobs.job import running
from unconfound.results.exports import export
from unconfound.results.features import read_features

with running(snakemake) as job:
    export(job.params.kinds, job.output[0], job.load("results"), read_features(job.input.features))
    job.ledger.deliver(job.output[0], job.params.basis, os.replace)
    job.log(f"Exported {', '.join(job.params.kinds)}.")
