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
        _say("Interrupted. Finished probes are stored, and the same command resumes.")
        raise click.exceptions.Exit(Status.INTERRUPTED) from None
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except (ReproError, OSError) as raised:
        if debug:
            raise
        error = raised if isinstance(raised, ReproError) else HostFault(str(raised), "`repro doctor` checks this host.")
        raise click.exceptions.Exit(report_error(error)) from None


def report_error(error: ReproError) -> Status:
    _say(f"{'Cannot tell' if isinstance(error, Inconclusive) else 'Error'}: {error.message}")
    if error.remedy:
        _say(error.remedy)
    if isinstance(error, HostFault):
        return Status.HOST_FAULT
    return Status.INCONCLUSIVE if isinstance(error, Inconclusive) else Status.BAD_INPUT


def _say(text: str) -> None:
    from repro.registry.util import printable, without_credentials  # Slow to import.

    click.echo(printable(without_credentials(text)), err=True)
