rule diagnose:
    """Describe the factors, and repeat the analysis across a range of K."""
    input:
        **estimates(),
        spectrum=f"{WORK}/weighted/spectrum.pkl",
        across=work("{scaling}/across.{shard}.pkl"),
        overview=f"{STUDY}/diagnostics/overview.json",
    output:
        result(f"{STUDY}/diagnostics/factors.json"),
    log:
        result(f"{LOGS}/diagnose.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb("diagnose"),
        runtime=plan.runtime("diagnose", passes=20),
    params:
        method=setting("method"),
        level=setting("fdr"),
        code=code("diagnose.py"),
    script:
        step("diagnose.py")


rule report:
    """Draw the figures, and write the page."""
    input:
        summary=f"{STUDY}/summary.json",
        overview=f"{STUDY}/diagnostics/overview.json",
        factors=f"{STUDY}/diagnostics/factors.json",
        compared=compared,
    output:
        page=report(
            result(f"{STUDY}/report.html"),
            caption="captions/page.rst",
            category="{study}",
            labels={"part": "report"},
        ),
        figures=report(
            directory(result(f"{STUDY}/figures")),
            patterns=["{figure}.svg"],
            caption="captions/figure.rst",
            category="{study}",
            labels={"part": "{figure}"},
        ),
    log:
        result(f"{LOGS}/report.log"),
    group:
        plan.group
    conda:
        "../envs/unconfound.yaml"
    threads: 1
    resources:
        mem_mb=plan.mem_mb("report"),
        runtime=plan.runtime("report"),
    params:
        captions=CAPTIONS,
        code=code("report.py"),
    script:
        step("report.py")


rule index:
    """Compare all studies on one page."""
    input:
        summaries=for_studies("summary.json"),
        reports=for_studies("report.html"),
        exports=for_studies("exports", lambda study: study.exports),
    output:
        f"{OUTPUT}/index.html",
    log:
        f"{OUTPUT}/logs/index.log",
    localrule: True
    conda:
        "../envs/unconfound.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        studies=list(settings.studies),
        code=code("index.py"),
    script:
        step("index.py")
