from unconfound.publish import write_associations
from unconfound.results import term_results
from unconfound.tables import read_features
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

with running(snakemake) as job:
    outcomes, features = load_outcomes(job, job.wildcards.method), read_features(job.input.features)
    write_associations(job.output[0], term_results(job.study, outcomes), features)
    job.log(f"Wrote the associations by {job.wildcards.method}.")
