rule weigh:
    """Weight each sample, and then each feature, by the inverse of its variance."""
    input:
        **ingested(),
        projections=work("projection.{shard}.pkl"),
    output:
        intermediate(f"{WORK}/weights.pkl"),
    log:
        per_study(f"{LOGS}/weigh.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("weigh"),
        runtime=plan.runtime("weigh"),
    params:
        now=plan.now,
        equal_samples=lambda wildcards: plan.settings(wildcards).factors == 0,
    script:
        "../scripts/weigh.py"


rule gram:
    """Sum a shard's part of the residuals' Gram matrix."""
    input:
        **ingested(),
        weights=f"{WORK}/weights.pkl",
    output:
        intermediate(f"{WORK}/{{scaling}}/gram.{{shard}}.pkl"),
    log:
        per_study(f"{LOGS}/gram.{{scaling}}.{{shard}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("gram"),
        runtime=plan.runtime("gram"),
    params:
        now=plan.now,
    script:
        "../scripts/gram.py"


rule decompose:
    """Add the parts up, and take the eigendecomposition."""
    input:
        **ingested(),
        weights=f"{WORK}/weights.pkl",
        grams=work("{scaling}/gram.{shard}.pkl"),
    output:
        intermediate(f"{WORK}/{{scaling}}/spectrum.pkl"),
    log:
        per_study(f"{LOGS}/decompose.{{scaling}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("decompose"),
        runtime=plan.runtime("decompose"),
    params:
        now=plan.now,
    script:
        "../scripts/decompose.py"


rule choose_k:
    """Choose the number of hidden factors."""
    input:
        **ingested(),
        weights=f"{WORK}/weights.pkl",
        spectrum=f"{WORK}/weighted/spectrum.pkl",
    output:
        intermediate(f"{WORK}/k.pkl"),
    log:
        per_study(f"{LOGS}/choose_k.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("choose_k"),
        runtime=plan.runtime("choose_k", passes=20),
    params:
        rule=setting("factors"),
        seed=setting("seed"),
        needs_controls=setting("needs_controls"),
        now=plan.now,
    script:
        "../scripts/choose_k.py"


rule factors:
    """Factor analysis: a shard's loadings, and its variances along the held-out direction."""
    input:
        **ingested(),
        weights=f"{WORK}/weights.pkl",
        spectrum=f"{WORK}/{{scaling}}/spectrum.pkl",
        k=f"{WORK}/k.pkl",
    output:
        factors=intermediate(f"{WORK}/{{scaling}}/factors.{{shard}}.pkl"),
        loadings=intermediate(f"{WORK}/{{scaling}}/loadings.{{shard}}", folder=True),
    log:
        per_study(f"{LOGS}/factors.{{scaling}}.{{shard}}.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("factors"),
        runtime=plan.runtime("factors"),
    params:
        rule=setting("factors"),
        now=plan.now,
    script:
        "../scripts/factors.py"
