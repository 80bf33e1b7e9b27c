"""The part of `repro check`'s answer that is about the user's own code."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from repro.cli.report.model import Annotation, Block, Diagnostics, Item, Line, Section
from repro.cli.terminal import Style
from repro.registry.breakage.lines import LineFinding
from repro.registry.checking import Check
from repro.registry.checking.examination import CodeCheck
from repro.registry.util import counted, some_of
from repro.registry.util.names import same_release

_STYLES = {"certain": Style.BAD, "likely": Style.WARNING, "deprecated": Style.FAINT}


def count_lines(findings: Iterable[LineFinding]) -> int:
    return len({(finding.place.path, finding.place.cell, finding.place.line) for finding in findings})


def obstacle(code: CodeCheck) -> str | None:
    if code.unparsed:
        return f"{some_of([_shown(path) for path in code.unparsed], 2)} could not be parsed"
    needed = [gap.package for gap in code.gaps if not gap.optional]
    return f"too little is known of this move of {some_of(needed, 3)}" if needed else None


def lines(code: CodeCheck) -> Iterator[Block]:
    """What breaks comes before what is only deprecated."""
    heeded = sorted((found for found in code.findings if not found.place.silenced), key=lambda found: not found.breaks)
    unparsed: list[Line] = [
        [(f"{_shown(path)}:", Style.CODE), f" not checked: {why}"] for path, why in code.unparsed.items()
    ]
    if listed := [*map(_line, heeded), *unparsed]:
        yield Diagnostics(listed)
    if needed := [Item(f"{gap.package}: {gap.why}.") for gap in code.gaps if not gap.optional]:
        yield Section("Your code was not checked against", needed)


def furthest(code: CodeCheck, check: Check) -> Iterator[Block]:
    if code.furthest:
        is_whole = all(same_release(version, check.after.packages[name]) for name, version in code.furthest.items())
        heading = "Nothing has to be held back" if is_whole else "The furthest versions that break none of this"
        pins = " ".join(f"{name}=={version}" for name, version in code.furthest.items())
        needs = [f"with {' '.join(_needed(code))}"] if code.furthest_needs else []
        yield Section(f"{heading} (read, not run)", [Item([(pins, Style.CODE)], needs)])


def basis(code: CodeCheck) -> Iterator[str]:
    silenced = count_lines(finding for finding in code.findings if finding.place.silenced)
    aside = f", with {counted(silenced, 'silenced line')}" if silenced else ""
    yield f"Read {counted(code.files, 'file')}{aside}. Reading does not show a changed result or default."
    if code.unparsed:
        yield "To leave a file out, use --exclude."
    if optional := [gap.package for gap in code.gaps if gap.optional]:
        yield f"Not checked against {some_of(optional, 6)}. Add --read to read their releases."


def annotations(code: CodeCheck) -> Iterator[Annotation]:
    for finding in code.findings:
        place, grade = finding.place, _grade(finding)
        yield Annotation(
            finding.rule,
            "error" if finding.certain else "warning" if grade == "likely" else "note",
            f"Likely: {finding.message}" if grade == "likely" else finding.message,
            _shown(place.path),
            place.line,
            place.column,
            place.cell,
            place.silenced or None,
        )
    yield from (
        Annotation("unparsed", "warning", f"Not checked: {why}", _shown(path)) for path, why in code.unparsed.items()
    )


def data(code: CodeCheck) -> dict[str, object]:
    return {
        "code": [_finding_data(finding) for finding in code.findings if not finding.place.silenced],
        "silenced": [
            _finding_data(found) | {"reason": found.place.silenced} for found in code.findings if found.place.silenced
        ],
        "files": code.files,
        "unparsed": [{"file": _shown(path), "reason": why} for path, why in code.unparsed.items()],
        "unchecked": [{"package": gap.package, "reason": gap.why, "optional": gap.optional} for gap in code.gaps],
        "untouched": {impact.profile.case.id: impact.change for impact in code.untouched},
        "furthest": code.furthest,
        "furthest_needs": _needed(code),
    }


def _needed(code: CodeCheck) -> list[str]:
    return sorted({f"{unmet.requirement.name}{unmet.requirement.specifier}" for unmet in code.furthest_needs})


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _grade(finding: LineFinding) -> str:
    return "certain" if finding.certain else "deprecated" if finding.rule == "deprecated" else "likely"


def _line(finding: LineFinding) -> Line:
    place, grade = finding.place, _grade(finding)
    where = f"{_shown(place.path)}:{f'cell {place.cell}:' if place.cell else ''}{place.line}:"
    unexplained = " (to ignore it, give a reason in the comment)" if place.lacks_reason else ""
    label = "warning" if grade == "deprecated" else grade
    return [(where, Style.CODE), " ", (f"{label}:", _STYLES[grade]), f" {finding.message}{unexplained}"]


def _finding_data(finding: LineFinding) -> dict[str, object]:
    place = finding.place
    return {
        "file": _shown(place.path),
        "line": place.line,
        "column": place.column,
        "cell": place.cell,
        "package": finding.package,
        "name": finding.name,
        "at": finding.at,
        "certain": finding.certain,
        "rule": finding.rule,
        "message": finding.message,
        "replacement": finding.replacement,
    }
