from pathlib import Path

import click

from repro.cli.options import cases_option, reporting
from repro.cli.probing import (
    Probing,
    access_options,
    command_options,
    env_option,
    fresh_option,
    host_options,
    package_options,
)
from repro.cli.report.model import Report
from repro.cli.report.upgrade import upgrade_report
from repro.registry.catalog import Catalog
from repro.runner.projects import ProjectCommand
from repro.runner.upgrading import PinsFile, upgrade_project


@click.command("upgrade")
@click.argument("project", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
@command_options
@click.option("--to", metavar="REQ", multiple=True, help="Move only this, like peft or 'peft<0.20'. Repeatable.")
@click.option(
    "--write", metavar="FILE", type=click.Path(path_type=Path), help="Write the pins to constraints or requirements."
)
@click.option("--exhaustive", is_flag=True, help="Run every later release of a package that is held back.")
@env_option
@package_options
@access_options
@fresh_option
@host_options
@cases_option
@reporting
def command(
    project: Path, to: tuple[str, ...], write: Path | None, exhaustive: bool, probing: Probing, catalog: Catalog
) -> Report:
    """It starts from the project's lock file, pinned requirements or .venv, and the command is pytest by default.

    Nothing is changed without --write. Ctrl-C gives the best set so far, and the same command resumes.
    """
    pins = None if write is None else PinsFile(write)
    asked = ProjectCommand(
        "pytest" if probing.command is None else probing.command, project, probing.extras, probing.omitted
    )
    with probing.session() as session:
        cases = list(catalog.cases.values())
        result = upgrade_project(session, asked, probing.options(), to=to, cases=cases, exhaustive=exhaustive)
    if result.interrupted or result.inconclusive:
        pins = None
    if pins:
        pins.write(result)
    return upgrade_report(result, asked, write if pins else None)
