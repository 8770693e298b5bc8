from snakemake.utils import min_version

min_version("9.27")


# The example study runs only where no configuration is given, and never in a module.
if workflow.modifier.is_main_snakefile():
    if not workflow.overwrite_configfiles and "studies" not in config:

        configfile: "config/config.yaml"


include: "rules/common.smk"


rule all:
    input:
        f"{OUTPUT}/index.html",


include: "rules/ingest.smk"
include: "rules/factors.smk"
include: "rules/inference.smk"
include: "rules/report.smk"
include: "rules/simulations.smk"


onsuccess:
    print_closing_lines()


onerror:
    print_closing_lines()
