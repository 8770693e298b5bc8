from unconfound.jobs.job import running
from unconfound.stats.methods import METHODS

with running(snakemake) as job:
    found = list(map(METHODS[job.wildcards.method].confounding, job.evidence()))
    job.log(f"The first rows of Ω are {found[0].omega[:5].round(2).tolist()}.")
    job.save(found)
