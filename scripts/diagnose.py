from unconfound.diagnostics.factors import describe_factors
from unconfound.diagnostics.sensitivity import sensitivity
from unconfound.factors import Factors
from unconfound.files import read_json, write_json
from unconfound.tables import read_features
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

with running(snakemake) as job:
    top = {name: term["rows"] for name, term in read_json(job.input.overview).items()}
    ranges = job.gather("across", lambda shards: list(map(Factors.join, zip(*shards))))
    features, found = read_features(job.input.features), []
    given = zip(
        load_outcomes(job, job.params.method), job.load("spectrum"), job.load("weights"), ranges
    )
    for outcome, spectrum, weights, across in given:
        found.append(describe_factors(job.study, outcome, spectrum, features))
        found[-1]["sensitivity"] = sensitivity(outcome, weights, across, top, job.params.level)
        job.log(f"Repeated the analysis across K: {found[-1]['sensitivity']['terms']}")
    write_json(job.output[0], found, indent=None)
