import polars as pl

from unconfound.files import read_json
from unconfound.report.simulations import draw_calibration
from unconfound.simulation.summary import discoveries
from unconfound.tables import write_table
from unconfound.workflow.job import running

with running(snakemake) as job:
    runs = pl.DataFrame([record for kind in job.input for record in read_json(kind)])
    table = discoveries(runs, ["kind", "method"])
    write_table(job.output.table, table)
    draw_calibration(table, job.params.level, job.output.figure)
    job.log(f"Averaged {len(runs)} analyses.")
