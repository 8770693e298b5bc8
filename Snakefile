import unconfound

if not config:

    configfile: "config/config.yaml"


# The rules of the installed package, which they must match, even if this file is a remote module.
include: unconfound.snakefile()


rule all:
    input:
        f"{OUTPUT}/index.html",


onstart:
    check_writable()


onsuccess:
    print_closing_lines()


onerror:
    print_closing_lines()
