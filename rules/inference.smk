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
        **ingested(),
        projections=work("projection.{shard}.pkl"),
        factors=work("{scaling}/factors.{shard}.pkl"),
        loadings=work("{scaling}/loadings.{shard}"),
        adjustment=f"{WORK}/{{method}}/adjustment.pkl",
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
        per_study(f"{LOGS}/inference.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        **made_from(),
        settings=lambda wildcards: plan.settings(wildcards).recorded(),
    script:
        "../scripts/inference.py"


rule compare_method:
    """Write the associations of a method that runs beside the main one."""
    input:
        **estimates(),
    output:
        result(f"{STUDY}/compare/{{method}}.tsv", method=list(METHODS)),
    log:
        per_study(f"{LOGS}/compare.{{method}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        **made_from(),
    script:
        "../scripts/compare_method.py"


rule comparison:
    """Set the methods' hits, overlap and inflation side by side."""
    input:
        **estimates(setting("methods")),
    output:
        result(f"{STUDY}/comparison.tsv"),
    log:
        per_study(f"{LOGS}/comparison.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("inference"),
        runtime=plan.runtime("inference"),
    params:
        **made_from(),
        methods=setting("methods"),
        level=setting("fdr"),
    script:
        "../scripts/comparison.py"


rule export:
    """Write the hand-offs to other tools."""
    input:
        **estimates(),
    output:
        directory(per_study(f"{STUDY}/exports/.staged")),
    log:
        per_study(f"{LOGS}/export.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("export"),
        runtime=plan.runtime("export"),
    params:
        **made_from(),
        method=setting("method"),
        kinds=setting("exports"),
    script:
        "../scripts/export.py"


rule exports:
    """The hand-offs' folder as a target. As an output it would be emptied, users' files and all."""
    input:
        f"{STUDY}/exports/.staged",
    log:
        per_study(f"{STUDY}/exports"),
    localrule: True
