from unconfound.files import read_json, write_json
from unconfound.jobs.job import running
from unconfound.jobs.outcomes import load_outcomes
from unconfound.results.diagnostics.factors import describe_factors
from unconfound.results.diagnostics.sensitivity import sensitivity
from unconfound.results.tsv import read_features
from unconfound.stats.factors import Factors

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
