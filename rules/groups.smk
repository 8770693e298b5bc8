rule gene_sets:
    """Test each gene set against the other genes, and describe the factors by the sets."""
    input:
        **concluded(),
    output:
        intermediate(f"{WORK}/gene_sets.pkl"),
        table=result(f"{STUDY}/gene_sets.tsv"),
        factors=result(f"{STUDY}/factor_sets.tsv"),
    log:
        per_study(f"{LOGS}/gene_sets.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("gene_sets"),
        runtime=plan.runtime("gene_sets", passes=3),
    params:
        **made_from(),
        paths=setting("gene_sets"),
    script:
        "../scripts/gene_sets.py"


rule regions:
    """Find the clearest region in each cluster of neighbouring sites."""
    input:
        **concluded(),
    output:
        intermediate(f"{WORK}/regions.pkl"),
        table=result(f"{STUDY}/regions.tsv"),
        bed=result(f"{STUDY}/regions.bed"),
    log:
        per_study(f"{LOGS}/regions.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("regions"),
        runtime=plan.runtime("regions", passes=3),
    params:
        **made_from(),
    script:
        "../scripts/regions.py"
