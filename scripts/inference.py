from unconfound.files import read_json
from unconfound.jobs.job import running
from unconfound.results.conclusion import conclude
from unconfound.stats.analysis import Outcome
from unconfound.stats.projection import Regression

with running(snakemake) as job:
    method, plain = job.wildcards.method, job.gather("projections", Regression.join)
    parts = zip(job.strata, plain, job.load("adjustments"), job.gather("effects", Regression.join))
    outcomes = [Outcome(method, *given) for given in parts]
    result = conclude(job.study, outcomes, job.params.settings, job.store("columns"))
    result.summary["inputs"] = read_json(job.input.record)["files"]
    job.log(f"{result.summary['terms']}")
    job.save(result)
