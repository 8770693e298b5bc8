from unconfound.files import write_json
from unconfound.settings import Simulations
from unconfound.simulation.paper import run_batch
from unconfound.workflow.job import running

with running(snakemake) as job:
    records = list(run_batch(Simulations(**job.params.settings), int(job.wildcards.batch)))
    write_json(job.output[0], records, indent=None)
    job.log(f"Finished runs {records[0]['run']} to {records[-1]['run']}.")
