from unconfound.diagnostics.factors import describe_factors
from unconfound.diagnostics.sensitivity import sensitivity
from unconfound.files import read_json, write_json
from unconfound.tables import read_features
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

with running(snakemake) as job:
    top = {name: term["rows"] for name, term in read_json(job.input.overview).items()}
    outcomes, found = load_outcomes(job, job.params.method), []
    given = zip(outcomes, job.load("weights"), job.load("weighted"), job.load("spectrum"))
    for i, (outcome, weights, weighted, own) in enumerate(given):
        found.append(
            describe_factors(job.study, outcome, weighted, read_features(job.input.features))
        )
        across = sensitivity(outcome, weights, own, top, job.params.level, job.store("scratch", i))
        found[-1]["sensitivity"] = across
        job.log(f"Repeated the analysis across K: {across['terms']}")
    write_json(job.output[0], found, indent=None)
