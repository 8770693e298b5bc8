from unconfound.exports import export
from unconfound.tables import read_features
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

with running(snakemake) as job:
    outcomes, features = load_outcomes(job, job.params.method), read_features(job.input.features)
    export(job.params.kinds, job.output[0], job.study, outcomes, features)
    job.log(f"Exported {', '.join(job.params.kinds)}.")
