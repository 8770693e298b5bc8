rule ingest:
    """Read the matrix and the sample sheet, join them by id, build the design, validate."""
    input:
        plan.sources,
    output:
        study=intermediate(f"{WORK}/study.pkl"),
        matrix=intermediate(f"{WORK}/matrix.bin"),
        features=intermediate(f"{WORK}/features.parquet"),
        record=result(f"{STUDY}/inputs.json"),
    log:
        result(f"{LOGS}/ingest.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("ingest"),
        runtime=plan.runtime("ingest", passes=0),
    params:
        settings=plan.reading,
        code=code("ingest.py"),
    script:
        step("ingest.py")


rule project:
    """Fit the known covariates: the unadjusted effects, and the size of what is left."""
    input:
        **ingested(),
    output:
        intermediate(f"{WORK}/projection.{{shard}}.pkl"),
    log:
        result(f"{LOGS}/project.{{shard}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("project"),
        runtime=plan.runtime("project"),
    params:
        code=code("project.py"),
    script:
        step("project.py")
