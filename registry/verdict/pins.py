"""The requirement to paste in order to stay clear of a bug. Every command's advice comes from here."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from repro.registry.model import PYTHON_UNIT, Change, Release
from repro.registry.util import counted
from repro.registry.verdict.states import State

MAX_EXCLUSIONS = 3
"""A pin steps over this many releases that are not known to pass, on either side of the one that it installs."""


@dataclass(frozen=True)
class Pin:
    requirement: str
    remarks: tuple[str, ...] = ()
    """Sentences on what it costs, and on what it does not promise."""
    installs: str | None = field(default=None, compare=False)
    """The newest release that it admits, if it was chosen from a list of releases."""


def avoiding(
    package: str, listed: Sequence[Release], states: Mapping[str, State], *, inclusive: bool = False
) -> Pin | None:
    """Of the `listed` releases it admits only ones that pass, around the newest that an installer would take.

    With `inclusive`, an upper bound always names the last release that passes, and never the first with the bug.
    """
    releases = [release for release in listed if release.is_final or release.version in states]
    versions = [release.version for release in releases]
    passing = {version for version, state in states.items() if state.passes}
    affected = [version for version, state in states.items() if state.affected]
    if not passing or not affected:
        return None
    best = max((release for release in releases if release.version in passing), key=_preference)
    here = versions.index(best.version)
    below, above = (_reach(side, passing, affected) for side in (versions[:here][::-1], versions[here + 1 :]))
    admitted = [*reversed(below), best.version, *above]
    clauses = _range(versions, admitted, () if inclusive else affected)
    is_closed_on_one = len(admitted) == 1 and best.version not in (versions[0], versions[-1])
    # Installers take a yanked release only by its exact version, and a range cannot tell local builds apart.
    if best.yanked or is_closed_on_one or list(SpecifierSet(clauses).filter(versions, prereleases=True)) != admitted:
        admitted, clauses = [best.version], f"=={best.version}"
    remarks = _remarks(best, admitted, versions, states, max(affected, key=Version))
    return Pin(package + clauses, tuple(remarks), best.version)


def _preference(release: Release) -> tuple[bool, Version]:
    return not release.yanked, Version(release.version)


def _reach(outwards: Sequence[str], passing: Collection[str], affected: Collection[str]) -> list[str]:
    found: list[str] = []
    for position, version in enumerate(outwards):
        if version in affected or position - len(found) > MAX_EXCLUSIONS:
            break
        if version in passing:
            found.append(version)
    return found


def _range(versions: Sequence[str], admitted: Sequence[str], affected: Collection[str]) -> str:
    first, last = versions.index(admitted[0]), versions.index(admitted[-1])
    clauses = [f">={Version(admitted[0]).public}"] if first else []
    clauses += [f"!={version}" for version in versions[first:last] if version not in admitted]
    if beyond := next(iter(versions[last + 1 :]), None):
        clauses.append(f"<{Version(beyond).public}" if beyond in affected else f"<={Version(admitted[-1]).public}")
    return ",".join(clauses)


def _remarks(
    best: Release, admitted: Sequence[str], versions: Sequence[str], states: Mapping[str, State], last_affected: str
) -> Iterator[str]:
    if Version(best.version) < Version(last_affected):
        yield f"That is a downgrade from {last_affected}, to {best.version}."
    elif admitted[-1] != versions[-1]:
        yield f"It stops at {admitted[-1]}, because no newer release is known to pass."
    if best.yanked:
        yield f"{best.version} is yanked, and no other release is known to pass."
    if inferred := sum(states[version].inferred for version in admitted):
        yield f"It admits {counted(inferred, 'release')} that passed by inference, and not in a run."


def above(condition: Requirement) -> str | None:
    """The requirement for the releases that are too new to meet a condition. None if it has no upper bound."""
    bounds = []
    for clause in condition.specifier:
        version = clause.version
        if clause.operator == "~=" or (clause.operator == "==" and version.endswith(".*")):
            *prefix, last = Version(version[:-2]).release if "*" in version else Version(version).release[:-1]
            bounds.append((Version(".".join(map(str, [*prefix, last + 1]))), False))
        elif clause.operator in ("<", "<=", "=="):
            bounds.append((Version(Version(version).public), clause.operator != "<"))
    if not bounds:
        return None
    bound, is_met = min(bounds)
    return f"{condition.name}{'>' if is_met else '>='}{bound}"


def undoing(changes: Iterable[Change]) -> Pin | None:
    """For changes of which only the two ends were tried. `old` is the end that passes."""
    return together(map(_undone, changes))


def together(pins: Iterable[Pin | None]) -> Pin | None:
    found = list(filter(None, pins))
    remarks = tuple(remark for pin in found for remark in pin.remarks)
    return Pin(" ".join(pin.requirement for pin in found), remarks) if found else None


def _undone(change: Change) -> Pin | None:
    package, old, new = change.package, change.old, change.new
    if package == PYTHON_UNIT or not old:
        return None
    if not new:
        return Pin(package, (f"Add {package} to your requirements. It passed with {package} {old}.",))
    if Version(old) < Version(new):
        return Pin(f"{package}=={old}", (f"That is a downgrade from {package} {new}.",))
    operator = "==" if Version(old).local else ">="
    return Pin(f"{package}{operator}{old}", (f"It passed with {package} {old}, and newer releases were not searched.",))
