rule confounding:
    """Estimate Ω, the factors' regression on the tested terms, and test that it is zero."""
    input:
        **evidence(),
    output:
        intermediate(f"{WORK}/{{method}}/adjustment.pkl"),
    log:
        per_study(f"{LOGS}/confounding.{{method}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("confounding"),
        runtime=plan.runtime("confounding", passes=20),
    params:
        now=plan.now,
    script:
        "../scripts/confounding.py"


rule effects:
    """Adjust a shard's effects. A feature with gaps is fitted on the samples that it has."""
    input:
        **evidence(),
        adjustments=f"{WORK}/{{method}}/adjustment.pkl",
    output:
        intermediate(f"{WORK}/{{method}}/effects.{{shard}}.pkl"),
    log:
        per_study(f"{LOGS}/effects.{{method}}.{{shard}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("effects"),
        runtime=plan.runtime("effects"),
    params:
        now=plan.now,
    script:
        "../scripts/effects.py"


rule inference:
    """Test each feature by both estimates. All later rules read this result."""
    input:
        **evidence(both_estimates),
        adjustments=work("{method}/adjustment.pkl", both_estimates),
        effects=work("{method}/effects.{shard}.pkl", both_estimates),
        record=f"{STUDY}/inputs.json",
    output:
        intermediate(f"{WORK}/{{method}}/result.pkl"),
        columns=intermediate(f"{WORK}/{{method}}/columns", folder=True),
    log:
        per_study(f"{LOGS}/inference.{{method}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        now=plan.now,
        settings=lambda wildcards: answering(wildcards).recorded(),
    script:
        "../scripts/inference.py"
