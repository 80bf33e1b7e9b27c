"""The one way in which a command prints its answer."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

from repro.cli.report.formats import FOR_PROGRAMS, github, text
from repro.cli.report.model import Report
from repro.cli.status import Status, report_error
from repro.cli.terminal import note


def emit(report: Report, output_format: str) -> Status:
    if output_format in FOR_PROGRAMS:
        _show_progress(report)
    import_module(f"repro.cli.report.formats.{output_format}").write(report)
    if report.error is None:
        return report.status
    with guarded_log(output_format):
        return report_error(report.error)


def guarded_log(output_format: str) -> AbstractContextManager[None]:
    """For work that may print progress or warnings, which quote the user's text, into a log that obeys commands."""
    return github.commands_stopped() if output_format == "github" else nullcontext()


def emit_all(reports: Iterable[Report], output_format: str) -> Status:
    """Each as soon as it is there, except for a program, where they are the `results` of one document."""
    statuses, documents = [], []
    for report in reports:
        if output_format in FOR_PROGRAMS:
            _show_progress(report)
            documents.append(report.data)
        else:
            emit(report, output_format)
        statuses.append(report.status)
    if output_format in FOR_PROGRAMS:
        emit(Report("", data={"results": documents}), output_format)
    return Status.UNEXPECTED if Status.UNEXPECTED in statuses else max(statuses, default=Status.ANSWERED)


def _show_progress(report: Report) -> None:
    if report.took_long:
        text.write(report, note)
