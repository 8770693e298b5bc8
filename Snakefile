from snakemake.utils import min_version

min_version("9.27")


# As a module, the workflow brings neither the example study nor a default target.
IS_MAIN = workflow.modifier.is_main_snakefile()

if IS_MAIN and not workflow.overwrite_configfiles and "studies" not in config:

    configfile: "config/config.yaml"


include: "rules/common.smk"


if IS_MAIN:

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
