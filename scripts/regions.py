from unconfound.jobs.job import running
from unconfound.results.diagnostics.groups import describe_regions
from unconfound.results.features import read_features
from unconfound.results.regions import as_bed, find_regions
from unconfound.results.tsv import write_table

with running(snakemake) as job:
    result, features = job.load("results"), read_features(job.input.features)
    regions = find_regions(result, features)
    write_table(job.output.table, regions)
    write_table(job.output.bed, as_bed(regions, result.summary["settings"]["fdr"]))
    job.save(describe_regions(result, regions, features))
    job.log(f"Wrote {len(regions):,} regions.")
