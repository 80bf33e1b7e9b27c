"""A report for GitHub Actions: a workflow command for each annotation, the text in the log, and the job's summary."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import click

from repro.cli.report.formats import markdown, text
from repro.cli.report.model import Annotation, Report, spans_of
from repro.cli.report.places import hosted_path, line_and_column, message_with_cell
from repro.cli.status import Status
from repro.cli.terminal import plain, warn
from repro.registry.util import printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def write(report: Report) -> None:
    annotations = [annotation for annotation in report.annotations if annotation.silenced is None]
    if report.status is not Status.ANSWERED and not any(annotation.level == "error" for annotation in annotations):
        annotations.append(Annotation("repro", "error", "".join(map(plain, spans_of(report.answer)))))
    for annotation in annotations:
        click.echo(_command(annotation))
    with commands_stopped():
        text.write(report)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            _add_to_summary(Path(summary), report)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """The runner takes nothing that is printed meanwhile for a command, and no text can guess what ends that."""
    token = secrets.token_hex(16)
    click.echo(f"::stop-commands::{token}")
    try:
        # The runner reads the two streams apart, so standard error could arrive after the commands resume.
        with redirect_stderr(sys.stdout):
            yield
    finally:
        click.echo(f"::{token}::")


def _add_to_summary(summary: Path, report: Report) -> None:
    try:
        with summary.open("a", encoding="utf-8") as file:
            file.write(f"{markdown.document(report)}\n")
    except OSError as error:  # The log has the answer, and the exit status must stay that of the check.
        warn(f"Cannot write the job's summary to {summary}: {error.strerror}.")


def _command(annotation: Annotation) -> str:
    line, column = line_and_column(annotation)
    file = annotation.file and hosted_path(annotation.file).as_posix()
    properties = {"file": file, "line": line, "col": column, "title": annotation.rule}
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    message = printable(message_with_cell(annotation)).translate(_IN_MESSAGE)
    return f"::{_COMMANDS[annotation.level]} {listed}::{message}"
