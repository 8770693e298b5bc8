from unconfound.files import write_json
from unconfound.ingest import ingest_files
from unconfound.provenance import checksums, shape
from unconfound.reading import describe_reading
from unconfound.settings import StudySettings
from unconfound.tables import write_features
from unconfound.workflow.job import running

with running(snakemake) as job:
    settings = StudySettings(**job.params.settings)
    with checksums(settings.files) as files:
        found = ingest_files(settings, job.output.matrix)
    job.log(describe_reading(found.study, found.study.untested))
    job.save(found.study)
    write_features(job.output.features, found.features)
    write_json(job.output.record, {"files": files, "shape": shape(found.study)})
