rule confounding:
    """Estimate Ω, the factors' regression on the tested terms, and test that it is zero."""
    input:
        **ingested(),
        projections=work("projection.{shard}.pkl"),
        weights=f"{WORK}/weights.pkl",
        factors=work("{scaling}/factors.{shard}.pkl"),
        loadings=work("{scaling}/loadings.{shard}"),
    output:
        intermediate(f"{WORK}/{{method}}/adjustment.pkl"),
    log:
        result(f"{LOGS}/confounding.{{method}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("confounding"),
        runtime=plan.runtime("confounding", passes=20),
    params:
        code=code("confounding.py"),
    script:
        step("confounding.py")


rule effects:
    """Adjust a shard's effects. A feature with gaps is fitted on the samples that it has."""
    input:
        **ingested(),
        projections=work("projection.{shard}.pkl"),
        factors=work("{scaling}/factors.{shard}.pkl"),
        loadings=work("{scaling}/loadings.{shard}"),
        adjustment=f"{WORK}/{{method}}/adjustment.pkl",
    output:
        intermediate(f"{WORK}/{{method}}/effects.{{shard}}.pkl"),
    log:
        result(f"{LOGS}/effects.{{method}}.{{shard}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("effects"),
        runtime=plan.runtime("effects"),
    params:
        code=code("effects.py"),
    script:
        step("effects.py")


rule inference:
    """Test each feature, and write the study's tables and summary."""
    input:
        **estimates(),
        record=f"{STUDY}/inputs.json",
    output:
        associations=result(f"{STUDY}/associations.tsv"),
        factors=result(f"{STUDY}/factors.tsv"),
        summary=result(f"{STUDY}/summary.json"),
        overview=result(f"{STUDY}/diagnostics/overview.json"),
    log:
        result(f"{LOGS}/inference.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        settings=lambda wildcards: plan.settings(wildcards).recorded(),
        code=code("inference.py"),
    script:
        step("inference.py")


rule compare_method:
    """Write the associations of a method that runs beside the main one."""
    input:
        **estimates(),
    output:
        result(f"{STUDY}/compare/{{method}}.tsv"),
    log:
        result(f"{LOGS}/compare.{{method}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        code=code("compare_method.py"),
    script:
        step("compare_method.py")


rule comparison:
    """Set the methods' hits, overlap and inflation side by side."""
    input:
        **estimates(setting("methods")),
    output:
        result(f"{STUDY}/comparison.tsv"),
    log:
        result(f"{LOGS}/comparison.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        methods=setting("methods"),
        level=setting("fdr"),
        code=code("comparison.py"),
    script:
        step("comparison.py")


rule export:
    """Write the hand-offs to other tools."""
    input:
        **estimates(),
    output:
        directory(result(f"{STUDY}/exports")),
    log:
        result(f"{LOGS}/export.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("export"),
        runtime=plan.runtime("export"),
    params:
        method=setting("method"),
        kinds=setting("exports"),
        code=code("export.py"),
    script:
        step("export.py")
