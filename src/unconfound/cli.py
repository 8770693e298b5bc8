"""The `unconfound` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import sys
import textwrap

from unconfound import InputError, __version__, workflow_folder


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="unconfound", description="Association tests, adjusted for hidden confounders."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("init", help="write a commented config")
    command.add_argument("config", nargs="?", default="config.yaml")
    command.set_defaults(action=init)

    command = commands.add_parser("check", help="show how each study would be read, or why not")
    command.add_argument("config")
    command.set_defaults(action=check)

    command = commands.add_parser("run", help="run the workflow")
    command.add_argument("config")
    command.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="Snakemake's options, and targets such as simulations or calibration",
    )
    command.set_defaults(action=run)

    command = commands.add_parser("profile", help="print the path of the Slurm profile")
    command.set_defaults(action=profile)

    arguments = vars(parser.parse_args())
    try:
        arguments.pop("action")(**arguments)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Once that is mended, run the same command.")
    except KeyboardInterrupt:
        sys.exit(130)


def init(config: str) -> None:
    from unconfound.config.yaml_file import write_starter

    write_starter(config)
    print(f"Wrote {config}. Edit it, and then run: unconfound check {config}")


def check(config: str) -> None:
    from unconfound.config.settings import Config, validate
    from unconfound.config.yaml_file import read_config
    from unconfound.jobs.check import check_pool, check_study

    given = validate(Config, read_config(config), config)
    studies, failures = given.studies, 0
    for name, settings in studies.items():
        try:
            print(f"{name}:\n{textwrap.indent(check_study(settings), '  ')}", flush=True)
        except InputError as error:
            failures += 1
            print(f"Error in {name}: {error}", file=sys.stderr)
    print(f"{len(studies) - failures} of {len(studies)} studies are ready to run.")
    for name in given.meta:
        try:
            print(f"{name}: {check_pool(given, name)}")
        except InputError as error:
            failures += 1
            print(f"Error in {name}: {error}", file=sys.stderr)
    sys.exit(bool(failures))


def run(config: str, options: list[str]) -> None:
    from unconfound.config.yaml_file import read_config

    read_config(config)
    from unconfound.jobs.launch import launch

    launch(config, options)


def profile() -> None:
    print(workflow_folder() / "profiles" / "slurm")
