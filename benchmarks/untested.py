"""How often `repro check` has no answer for a release of the last two years.

    python benchmarks/untested.py cases 2026-12-31

An answer is one case at one release of its package. It is untested if the published results say neither that the
release is affected nor that it passes, whether measured or inferred. That includes releases outside the case's range,
and those on which its script cannot run. Left out are pre-releases, releases to which the case says that it does not
apply, and cases that live in a repository.
"""

import argparse
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

from repro.registry.case import Case
from repro.registry.catalog import load_catalog
from repro.registry.history import history_of
from repro.registry.published import published_records
from repro.registry.util import parse_requirement
from repro.registry.verdict import State

TWO_YEARS = timedelta(days=730)


def recent_states(case: Case, today: date) -> list[State]:
    history = history_of(case, published_records(case), device="cuda" if case.table.needs.gpu else "cpu")
    own = [found.specifier for found in map(parse_requirement, case.table.applies) if found.name == case.package]
    return [
        history.states.get(release.version, State.NOT_RUN)
        for release in history.listed
        if release.is_final and release.uploaded and today - TWO_YEARS <= release.uploaded.date() <= today
        if all(release.version in specifier for specifier in own)
    ]


def row(name: str, cases: list[list[State]]) -> str:
    answers = [state for states in cases for state in states]
    untested = [state for state in answers if not (state.affected or state.passes)]
    share = f"{len(untested) / len(answers):.1%}" if answers else "n/a"
    return f"| {name} | {len(cases)} | {len(answers)} | {len(untested)} | {share} | {untested.count(State.NOT_RUN)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, help="a folder of cases")
    parser.add_argument("today", type=date.fromisoformat, help="the last day of the two years")
    arguments = parser.parse_args()
    by_package = defaultdict(list)
    for case in load_catalog([arguments.cases]).cases.values():
        if not case.table.repository:
            by_package[case.package].append(recent_states(case, arguments.today))
    print("| Package | Cases | Answers | Untested | Share | Of those, not run |\n|---|---|---|---|---|---|")
    for package, cases in sorted(by_package.items()):
        print(row(package, cases))
    print(row("All", [states for cases in by_package.values() for states in cases]))


if __name__ == "__main__":
    main()
