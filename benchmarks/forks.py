"""Whether each case gives the same verdict forked and plain, at three releases.

    python benchmarks/forks.py [CASE...]

The releases are both sides of the case's newest boundary, and then the newest others that could tell. It takes about
20 minutes and 40 GB of disk, and does not need an idle machine.
"""

import sys
from dataclasses import replace

from repro.registry.case import Case
from repro.registry.catalog import load_catalog
from repro.registry.history import history_of
from repro.registry.model import Release
from repro.registry.published import published_records
from repro.runner.experiment import ProbeOptions, experiment_for
from repro.runner.measure import ReleaseAxis, Sampler
from repro.runner.session import Session, Settings

RELEASES = 3


def releases_of(case: Case) -> list[Release]:
    history = history_of(case, published_records(case))
    sides = [side for transition in history.transitions[-1:] for side in transition.sides]
    told = [version for version in reversed(history.states) if version in history.measured]
    told = [version for version in told if history.measured[version].outcome.decisive]
    chosen = list(dict.fromkeys([*sides, *told]))[:RELEASES]
    return [release for release in history.releases if release.version in chosen]


def compare(session: Session, case: Case) -> tuple[bool, str]:
    """Whether they agree, and in words."""
    if case.table.repository:
        return True, "always plain: it is about commits"
    plain = experiment_for(case, ProbeOptions(), session.backend)
    if not session.prober.can_fork(plain):
        why = "it compares releases" if plain.is_measured else case.table.needs.plain_process or "by how it begins"
        return True, f"always plain: {why}"
    axis = ReleaseAxis(session.planner, case.package, releases_of(case))
    forks = Sampler(session.prober, axis, replace(plain, forking=True), reuse=False)
    forks.sample(dict.fromkeys(axis.versions, 1))
    forked = [version for version in axis.versions if forks.readings[version].forked]
    if not forked:
        has_torch = any("torch" in forks.plan(version).environment.packages for version in axis.versions)
        return True, f"always plain: {'no server would take it' if has_torch else 'it has no torch'}"
    plains = Sampler(session.prober, axis, plain, reuse=False)
    plains.sample(dict.fromkeys(forked, 1))
    pairs = {version: (forks.verdicts[version], plains.verdicts[version]) for version in forked}
    differing = [
        f"{version}: {pair[0]} but {pair[1]}" for version, pair in pairs.items() if pair[0].kind != pair[1].kind
    ]
    outcomes = ", ".join(f"{version} {pair[1].outcome}" for version, pair in pairs.items())
    return not differing, f"DIFFERS, forked and plain, at {'; '.join(differing)}" if differing else f"same: {outcomes}"


def main() -> int:
    catalog, status = load_catalog(), 0
    for name in sys.argv[1:] or catalog.cases:
        with Session(Settings(fresh=True)) as session:
            agree, words = compare(session, catalog.case(name))
        print(f"{name}: {words}", flush=True)
        status |= not agree
    return status


if __name__ == "__main__":
    sys.exit(main())
