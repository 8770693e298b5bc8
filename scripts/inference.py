from unconfound.files import read_json, write_json
from unconfound.jobs.job import running
from unconfound.jobs.outcomes import load_outcomes
from unconfound.results.associations import write_and_describe, write_factors
from unconfound.results.summary import summarise, term_results
from unconfound.results.tsv import read_features

with running(snakemake) as job:
    study, settings, features = job.study, job.params.settings, read_features(job.input.features)
    outcomes = load_outcomes(job, settings["method"])
    terms, overview = write_and_describe(
        job.output.associations, term_results(study, outcomes), features, settings["fdr"]
    )
    write_factors(job.output.factors, study, outcomes)
    write_json(job.output.overview, overview, indent=None)
    summary = summarise(study, outcomes, terms, settings)
    write_json(job.output.summary, summary | {"inputs": read_json(job.input.record)["files"]})
    job.log("\n".join([*(f"{name}: {term}" for name, term in terms.items()), *summary["warnings"]]))
