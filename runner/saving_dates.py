"""`repro dates`: saving upload dates on a machine that reaches a dated index, for one that does not."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from repro.registry.model import Recipe, Release
from repro.registry.util import counted, package_name, write_atomically
from repro.runner.events import Remark
from repro.runner.host.process import in_parallel
from repro.runner.index.dates import Dates, dates_text, read_dates
from repro.runner.planning import Planner, Request, Resolved
from repro.runner.session import Session

_RELEASES_RESOLVED = 12
_AT_ONCE = 4


def save_dates(session: Session, packages: Sequence[str], file: Path, also: Sequence[str] = ()) -> list[str]:
    """Adds `packages`, what they have depended on over time, and `also` to the file. Returns all that it holds."""
    saved = read_dates(file) if file.exists() else {}
    names = {*saved, *also}
    for package in map(package_name, packages):
        releases = [release for release in session.releases.known(package).releases if release.is_final]
        sample = releases[::-1][:: len(releases) // _RELEASES_RESOLVED + 1]
        session.observer(Remark(f"Finding the dependencies of {counted(len(sample), 'release')} of {package}."))
        names.add(package)
        for _, needed in in_parallel(partial(_dependencies, session.planner, package), sample, _AT_ONCE, session.stop):
            names.update(needed)
    dates = Dates([*session.indexes.dates_from, *session.indexes.indexes])
    saved |= {name: found for name, found in in_parallel(dates.of, names, _AT_ONCE, session.stop) if found}
    write_atomically(file, dates_text(saved))
    return sorted(saved)


def _dependencies(planner: Planner, package: str, release: Release) -> list[str]:
    plan = planner.plan(Request.of_release(planner.releases, package, release, Recipe()))
    return list(plan.environment.packages) if isinstance(plan, Resolved) else []
