"""Runs which show that the command is wrong as it was given, whatever is installed."""

import re

from repro.registry.model import Evidence, tracebacks_in
from repro.registry.model.evidence import CANNOT_TELL_EXIT
from repro.registry.util import shorten

_NO_SUCH_PROGRAM = 127
_PYTEST_MISUSED, _PYTEST_FOUND_NOTHING = 4, 5


def mistake_in(evidence: Evidence) -> str | None:
    """What kept the command from getting to any of the project's code, with the remedy."""
    suite, ending = evidence.tests, evidence.output.strip()[-1000:]
    last_line = ending.rpartition("\n")[2]
    if evidence.exit_code == CANNOT_TELL_EXIT and last_line.startswith("A probe "):
        return last_line
    if evidence.exit_code == _NO_SUCH_PROGRAM and (
        missing := re.findall(r"(?m)([^\s:]+): (?:(?:command )?not found|No such file or directory)$", ending)
    ):
        return f"A probe has no program named {missing[-1]}. Check the name, or add its package with --with."
    if suite is None or suite.passed or suite.not_passing or suite.skipped:
        return None
    if evidence.exit_code == _PYTEST_FOUND_NOTHING:
        return "pytest finds no test. Check the path and the selection."
    refusals = re.findall(r"(?m)(?:^ERROR|: error): (.*)", ending)
    if evidence.exit_code == _PYTEST_MISUSED and refusals:
        return f"pytest does not start ({shorten(refusals[-1], 200)}). Check the command, or add a plugin with --with."
    return None


def swallowed_error(evidence: Evidence) -> str | None:
    """As by `python train.py | tee log`, or by a shell script that goes on after it."""
    printed = tracebacks_in(evidence.output) if evidence.exit_code == 0 else []
    if not printed:
        return None
    return (
        f"The command prints `{shorten(str(printed[-1].chain[0]).splitlines()[0], 200)}`, but exits with status 0."
        " If that is the failure, begin the command or its shell script with `set -eo pipefail`."
    )
