import functools
import os
import shlex
from pathlib import Path

import click

from repro.cli.commands import check
from repro.cli.options import output_options
from repro.cli.report.emit import emit, guarded_log
from repro.cli.report.formats import ANNOTATING, FORMATS
from repro.cli.report.model import Report
from repro.cli.status import Status
from repro.cli.terminal import note
from repro.runner.gating import NoUpgrade, dependency_change

_SET_BY_GATE = ("--env", "--to", "--to-env")


class _GateCommand(click.Command):
    """Takes more options from a variable, so that the GitHub Action need not hand its input to a shell."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            more = shlex.split(os.environ.get("REPRO_GATE_OPTIONS", ""))
        except ValueError as error:
            raise click.UsageError(f"REPRO_GATE_OPTIONS: {error}.", ctx) from error
        return super().parse_args(ctx, [*more, *args])


@click.command("gate", cls=_GateCommand, context_settings={"ignore_unknown_options": True})
@click.argument("check_options", nargs=-1, type=click.UNPROCESSED, metavar="[OPTIONS OF CHECK]")
@click.option(
    "--base",
    metavar="REF",
    default="HEAD",
    envvar="PRE_COMMIT_FROM_REF",
    help="The branch or commit that the change goes into. Default: HEAD.",
)
@click.option("--file", metavar="FILE", help="The lock or dependency file. Default: the one here that has changed.")
@click.option("--code", metavar="PATH", multiple=True, default=["."], help="The code to read. Default: this folder.")
@functools.partial(output_options, formats=(*FORMATS, *ANNOTATING))
def command(
    check_options: tuple[str, ...], base: str, file: str | None, code: tuple[str, ...], output_format: str
) -> Status:
    """It runs `repro check --code` from the file's old versions to its new ones, and passes other options on."""
    if refused := [word for word in check_options if word.partition("=")[0] in _SET_BY_GATE]:
        raise click.UsageError(f"{refused[0]} is not for gate, which compares --file with its state at --base.")
    options = [f"--format={output_format}", *(f"--code={path}" for path in code), *check_options]
    _check_context(options).close()  # A mistyped option should show now, and not at the next upgrade.
    with dependency_change(base, Path(file) if file else None) as change:
        if isinstance(change, NoUpgrade):
            return emit(Report(change.reason, data={"no_upgrade": change.reason}), output_format)
        with guarded_log(output_format):
            note(f"Checking {change.after.origin} against {change.commit[:12]}.")
        with _check_context([f"--env={change.before.origin}", f"--to-env={change.after.origin}", *options]) as context:
            return Status(check.command.invoke(context))


def _check_context(arguments: list[str]) -> click.Context:
    return check.command.make_context("check", list(arguments), parent=click.get_current_context().parent)
