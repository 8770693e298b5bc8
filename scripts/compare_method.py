from unconfound.publish import write_associations
from unconfound.tables import read_features
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

with running(snakemake) as job:
    outcomes, features = load_outcomes(job, job.wildcards.method), read_features(job.input.features)
    terms, _ = write_associations(job.output[0], job.study, outcomes, features, job.params.level)
    job.log("\n".join(f"{name}: {term}" for name, term in terms.items()))
