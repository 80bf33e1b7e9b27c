"""Options that several commands share."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from repro.cli.report.emit import emit, emit_all, guarded_log
from repro.cli.report.formats import ANNOTATING, FOR_PROGRAMS, FORMATS
from repro.cli.report.model import error_report
from repro.cli.status import Status
from repro.cli.terminal import warn
from repro.registry.cache import LookupCache
from repro.registry.catalog import load_catalog
from repro.registry.errors import Inconclusive, ReproError

Command = Callable[..., Any]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda wrapped, option: option(wrapped), reversed(options), command)


case_folders_option = click.option(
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


def output_options(command: Command, formats: Sequence[str] = FORMATS) -> Command:
    """--format and --json, which the command gets as `output_format`."""
    purposes = "markdown gives a report to paste into an issue or pull request."
    if "github" in formats:
        purposes += " github annotates lines in GitHub Actions, and sarif is for code scanning."

    @click.option("--format", "output_format", type=click.Choice(formats), default="text", help=purposes)
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document; progress goes to stderr.")
    @functools.wraps(command)
    def with_format(output_format: str, as_json: bool, **given: Any) -> Any:
        output_format = "json" if as_json else output_format
        try:
            return command(output_format=output_format, **given)
        except ReproError as error:
            if output_format == "github":  # On standard error, its text could start a workflow command.
                return emit(error_report(error), output_format)
            if isinstance(error, Inconclusive) and output_format in FOR_PROGRAMS:  # Exit status 3 promises a document.
                emit(replace(error_report(error), data={"inconclusive": error.message}), output_format)
            raise

    return with_format


def reporting(command: Command, formats: Sequence[str] = FORMATS) -> Command:
    """`output_options` for a command that returns its report, or yields one for each target."""

    @functools.partial(output_options, formats=formats)
    @functools.wraps(command)
    def emitting(output_format: str, **given: Any) -> Status:
        with guarded_log(output_format):
            answer = command(**given)
        return emit_all(answer, output_format) if isinstance(answer, Iterator) else emit(answer, output_format)

    return emitting


def reporting_with_annotations(command: Command) -> Command:
    """`reporting` for a command that returns one report with annotations. It adds the formats github and sarif."""
    return reporting(command, (*FORMATS, *ANNOTATING))


def cases_option(command: Command, warn_of_malformed: bool = True) -> Command:
    """--cases, which the command gets as `catalog`."""

    @case_folders_option
    @functools.wraps(command)
    def with_catalog(case_folders: tuple[str, ...], **given: Any) -> Any:
        catalog = load_catalog(case_folders, LookupCache.locate())
        for error in catalog.malformed.values() if warn_of_malformed else ():
            warn(f"left out a malformed case. {error.message}")
        return command(catalog=catalog, **given)

    return with_catalog
