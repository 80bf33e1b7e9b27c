"""Options that several commands share."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import click

from repro.cli.report.emit import emit, emit_all
from repro.cli.report.formats import FOR_PROGRAMS, FORMATS
from repro.cli.report.model import Report
from repro.cli.status import Status
from repro.cli.terminal import warn
from repro.registry.catalog import load_catalog
from repro.registry.errors import Inconclusive

Command = Callable[..., Any]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda wrapped, option: option(wrapped), reversed(options), command)


_cases_option = click.option(
    "--cases",
    "case_folders",
    metavar="DIR",
    multiple=True,
    type=click.Path(),
    envvar="REPRO_CASES",
    help="Use the cases in DIR. Repeatable; `builtin` names those that ship with repro.",
)
version_range_options = together(
    click.option("--from", "first", metavar="V", help="The oldest release to consider."),
    click.option("--to", "last", metavar="V", help="The newest release to consider."),
)
range_options = together(
    version_range_options, click.option("--pre", "prereleases", is_flag=True, help="Include pre-releases.")
)
repository_options = together(
    click.option(
        "--repo",
        "repository",
        metavar="URL_OR_PATH",
        help="The package's git repository. A local clone is only read. Default: the one that the case names.",
    ),
    click.option(
        "--subdirectory", metavar="DIR", default="", help="Where in the repository the project is, if not at its top."
    ),
)


def output_options(command: Command) -> Command:
    """--format and --json, which the command gets as `output_format`."""

    @click.option(
        "--format",
        "output_format",
        type=click.Choice(FORMATS),
        default="text",
        help="markdown gives a report to paste into an issue or pull request.",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document; progress goes to stderr.")
    @functools.wraps(command)
    def with_format(output_format: str, as_json: bool, **given: Any) -> Any:
        output_format = "json" if as_json else output_format
        try:
            return command(output_format=output_format, **given)
        except Inconclusive as reason:
            if output_format in FOR_PROGRAMS:  # Exit status 3 promises a document.
                emit(Report(reason.message, data={"inconclusive": reason.message}), output_format)
            raise

    return with_format


def reporting(command: Command) -> Command:
    """`output_options` for a command that returns its report, or yields one for each target."""

    @output_options
    @functools.wraps(command)
    def emitting(output_format: str, **given: Any) -> Status:
        answer = command(**given)
        return emit_all(answer, output_format) if isinstance(answer, Iterator) else emit(answer, output_format)

    return emitting


def cases_option(command: Command, warn_of_malformed: bool = True) -> Command:
    """--cases, which the command gets as `catalog`."""

    @_cases_option
    @functools.wraps(command)
    def with_catalog(case_folders: tuple[str, ...], **given: Any) -> Any:
        catalog = load_catalog(case_folders)
        for error in catalog.malformed.values() if warn_of_malformed else ():
            warn(f"left out a malformed case. {error.message}")
        return command(catalog=catalog, **given)

    return with_catalog
