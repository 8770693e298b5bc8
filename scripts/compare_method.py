from unconfound.jobs.job import running
from unconfound.results.associations import write_associations
from unconfound.results.features import read_features

with running(snakemake) as job:
    write_associations(job.output[0], job.load("results"), read_features(job.input.features))
    job.log(f"Wrote the associations by {job.wildcards.method}.")
