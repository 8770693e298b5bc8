from unconfound.jobs.job import running
from unconfound.jobs.ledger import SHARDS
from unconfound.stats.projection import project

with running(snakemake) as job:
    found = [project(stratum, job.shard) for stratum in job.strata]
    job.log(f"Fitted {len(found[0].df):,} features, {found[0].gappy.sum():,} of them with gaps.")
    job.save(found)
    if job.shard.index == 0:
        decisive = {
            key: now for key, now in job.params.now.items() if key.startswith(("matrix ", "shards"))
        }
        job.ledger.enter(SHARDS, decisive | {"count": str(job.shard.count)})
