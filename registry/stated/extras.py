"""Markers that name extras or dependency groups, of which nothing says which were installed."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, islice

from packaging.markers import Marker

from repro.registry.stated.environment import Statements

_NAME = r"""["'](?P<name>[^"']*)["']"""
_CLAUSES = (
    re.compile(rf"\b(?P<kind>extra)\s*(?:==|(?P<negated>!=))\s*{_NAME}"),
    re.compile(rf"{_NAME}\s*(?:==|(?P<negated>!=))\s*(?P<kind>extra)\b"),
    re.compile(rf"{_NAME}\s*(?P<negated>not\s+)?in\s+(?P<kind>extras|dependency_groups)\b"),
)
_ALWAYS, _NEVER = "python_version >= '0'", "python_version < '0'"
_MOST_SELECTIONS = 256

_Choice = tuple[str, str]


def applies_with_some_extras(found: Statements, marker: str, conflicts: Sequence[Collection[str]] = ()) -> bool:
    """Each of `conflicts` names extras of which at most one can be installed."""
    named = sorted({_choice(match) for clause in _CLAUSES for match in clause.finditer(marker)})
    return any(
        found.applies(Marker(_settled(marker, selected)))
        for selected in islice(_selections(named), _MOST_SELECTIONS)
        if all(sum(name in conflict for _, name in selected) < 2 for conflict in conflicts)
    )


def _selections(named: Sequence[_Choice]) -> Iterator[tuple[_Choice, ...]]:
    yield tuple(named)
    for size in range(len(named)):
        yield from combinations(named, size)


def _settled(marker: str, selected: Collection[_Choice]) -> str:
    for clause in _CLAUSES:
        marker = clause.sub(lambda m: _ALWAYS if (_choice(m) in selected) != bool(m["negated"]) else _NEVER, marker)
    return marker


def _choice(match: re.Match[str]) -> _Choice:
    return match["kind"], match["name"]
