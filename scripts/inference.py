from unconfound.files import read_json, write_json
from unconfound.publish import write_and_describe, write_factors
from unconfound.results import summarise, term_results
from unconfound.tables import read_features
from unconfound.workflow.job import running
from unconfound.workflow.outcomes import load_outcomes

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
