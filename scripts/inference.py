from unconfound.files import read_json
from unconfound.jobs.job import running
from unconfound.results.conclusion import conclude

with running(snakemake) as job:
    direct, total = job.outcomes(job.params.settings["method"]), job.outcomes("total")
    result = conclude(job.study, direct, total, job.params.settings, job.store("columns"))
    result.summary["inputs"] = read_json(job.input.record)["files"]
    job.log(f"{result.summary['terms']}")
    job.save(result)
