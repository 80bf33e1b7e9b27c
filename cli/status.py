"""Exit statuses, and the one place where an error becomes a message."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from repro.registry.errors import HostFault, Inconclusive, ReproError


class Status(IntEnum):
    """A command returns one of these; None means ANSWERED."""

    ANSWERED = 0
    UNEXPECTED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    HOST_FAULT = 4
    INTERRUPTED = 130


@contextmanager
def reporting_errors(debug: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Interrupted. Finished probes are stored, and the same command resumes.", err=True)
        raise click.exceptions.Exit(Status.INTERRUPTED) from None
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except (ReproError, OSError) as raised:
        if debug:
            raise
        error = raised if isinstance(raised, ReproError) else HostFault(str(raised), "`repro doctor` checks this host.")
        raise click.exceptions.Exit(report_error(error)) from None


def report_error(error: ReproError) -> Status:
    for line in error_lines(error):
        click.echo(line, err=True)
    return status_of(error)


def error_lines(error: ReproError) -> list[str]:
    """The cause, and the remedy if there is one."""
    from repro.registry.util import printable, without_credentials  # Slow to import.

    cause = f"{'Cannot tell' if isinstance(error, Inconclusive) else 'Error'}: {error.message}"
    return [printable(without_credentials(line)) for line in (cause, error.remedy) if line]


def status_of(error: ReproError) -> Status:
    if isinstance(error, HostFault):
        return Status.HOST_FAULT
    return Status.INCONCLUSIVE if isinstance(error, Inconclusive) else Status.BAD_INPUT
