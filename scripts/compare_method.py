from unconfound.jobs.job import running
from unconfound.jobs.outcomes import load_outcomes
from unconfound.results.associations import write_associations
from unconfound.results.summary import term_results
from unconfound.results.tsv import read_features

with running(snakemake) as job:
    outcomes, features = load_outcomes(job, job.wildcards.method), read_features(job.input.features)
    write_associations(job.output[0], term_results(job.study, outcomes), features)
    job.log(f"Wrote the associations by {job.wildcards.method}.")
