"""A report's annotations as SARIF 2.1.0, within what GitHub code scanning accepts."""

import json
import os
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import click

from repro.cli.report.model import Annotation, Report, spans_of
from repro.cli.report.places import hosted_path, line_and_column, message_with_cell
from repro.cli.status import Status
from repro.cli.terminal import plain
from repro.registry.util import printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_PROJECT_FILES = ("pyproject.toml", "requirements.txt", "setup.cfg", "setup.py", "Pipfile")

_Object = dict[str, object]


def write(report: Report) -> None:
    rules = list(dict.fromkeys(annotation.rule for annotation in report.annotations))
    driver = {"name": "repro", "version": version("repro-registry"), "rules": [_rule(rule) for rule in rules]}
    run = {
        "tool": {"driver": driver},
        "invocations": [_invocation(report)],
        "columnKind": "unicodeCodePoints",
        "results": [_result(annotation, rules.index(annotation.rule)) for annotation in report.annotations],
    }
    click.echo(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2))


def _rule(rule: str) -> _Object:
    return {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}


def _invocation(report: Report) -> _Object:
    if report.error is None and report.status in (Status.ANSWERED, Status.UNEXPECTED):
        return {"executionSuccessful": True}
    why = report.error.message if report.error else "".join(map(plain, spans_of(report.answer)))
    return {"executionSuccessful": False, "toolExecutionNotifications": [{"level": "error", "message": _message(why)}]}


def _result(annotation: Annotation, rule_index: int) -> _Object:
    is_silenced = annotation.silenced is not None
    # A line is silenced by a comment, and anything else in the project's settings.
    suppression = {"kind": "inSource" if annotation.line else "external", "justification": annotation.silenced}
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        # GitHub ignores suppressions, and would fail a pull request for a silenced error.
        "level": "note" if is_silenced else annotation.level,
        "message": _message(message_with_cell(annotation)),
        "locations": [{"physicalLocation": _location(annotation)}],
        "suppressions": [suppression] if is_silenced else [],
    }


def _location(annotation: Annotation) -> _Object:
    """GitHub refuses the whole document if one result has none, so the project stands in for a missing file."""
    path = hosted_path(annotation.file or next((name for name in _PROJECT_FILES if Path(name).is_file()), "."))
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    line, column = line_and_column(annotation)
    region = {"startLine": line or 1} | ({"startColumn": column} if column else {})
    return {"artifactLocation": {"uri": uri}, "region": region}


def _message(text: str) -> _Object:
    """SARIF reads `[text](target)` as a link and `{0}` as a placeholder, and doubles a literal brace."""
    # Unlike a backslash, a word joiner does not show, and no backslash in the text can cancel it.
    return {"text": printable(text).replace("](", "]\u2060(").replace("{", "{{").replace("}", "}}")}
