import os

from unconfound.jobs.job import running
from unconfound.jobs.outcomes import load_outcomes
from unconfound.results.exports import export
from unconfound.results.tsv import read_features

with running(snakemake) as job:
    outcomes, features = load_outcomes(job, job.params.method), read_features(job.input.features)
    export(job.params.kinds, job.output[0], job.study, outcomes, features)
    job.ledger.deliver(job.output[0], job.params.basis, os.replace)
    job.log(f"Exported {', '.join(job.params.kinds)}.")
