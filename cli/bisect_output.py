"""What `repro bisect` prints."""

from dataclasses import asdict
from typing import Any

from repro.cli.bisect_words import findings, headline, pin
from repro.cli.strip import strip_lines
from repro.cli.terminal import note, print_answer, say
from repro.registry.case import Case, Target
from repro.registry.util.words import counted
from repro.registry.verdict.transitions import infer
from repro.runner.bisecting import Bisection


def print_bisection(result: Bisection, target: Target, as_progress: bool = False) -> None:
    write = note if as_progress else say
    print_answer(write, f"{result.case}: {headline(result)}", result.inconclusive, findings(result))
    if result.readings:
        for spans in strip_lines(result.releases, result.verdicts):
            write("    ", *spans)
    write((f"  {counted(result.probes, 'probe')} run now.", "dim"))
    if requirement := pin(result):
        write("  Pin: ", (requirement, "bold"))
    if isinstance(target, Case) and target.table.workarounds and not result.inconclusive:
        write(f"  Workarounds ({', '.join(target.table.workarounds)}): repro show {target.id}")
    write()


def bisection_json(result: Bisection) -> dict[str, Any]:
    inferred = infer([release.version for release in result.releases], result.verdicts)
    releases = []
    for release in result.releases:
        reading = result.readings.get(release.version)
        releases.append(
            {
                "version": release.version,
                "yanked": release.yanked,
                "outcome": reading.verdict.outcome if reading else inferred.get(release.version),
                "inferred": release.version in inferred,
                "runs": len(reading.attempts) if reading else 0,
                "python": reading.environment.python if reading and reading.environment else None,
                "detail": reading.verdict.detail if reading else "",
            }
        )
    return {
        "case": result.case,
        "package": result.package,
        "probes": result.probes,
        "transitions": [
            asdict(boundary.transition)
            | {"cause": [each.package for each in boundary.cause], "tied": [each.package for each in boundary.tied]}
            for boundary in result.boundaries
        ],
        "symptom_changes": [asdict(change) for change in result.symptom_changes],
        "inconclusive": result.inconclusive and result.inconclusive.message,
        "learned": result.learned and result.learned.plain(),
        "flaky": result.flaky,
        "confidence": result.confidence,
        "pin": pin(result),
        "releases": releases,
    }
