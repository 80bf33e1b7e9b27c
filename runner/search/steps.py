"""Changes that need each other, as steps: those that must move together are one, and each comes after its needs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

Step = frozenset[str]


@dataclass(frozen=True)
class ChangeGraph:
    units: Sequence[str]
    needs: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a change, those without which it breaks a declared requirement."""
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()

    def closure(self, units: Iterable[str]) -> frozenset[str]:
        """With all that they need."""
        return frozenset[str]().union(*(self._reach[unit] for unit in units))

    def needing(self, units: Collection[str]) -> frozenset[str]:
        """With all that cannot stay once they are undone."""
        return frozenset(unit for unit in self.units if not self._reach[unit].isdisjoint(units))

    def step_of(self, unit: str) -> Step:
        return frozenset(other for other in self._reach[unit] if unit in self._reach[other])

    def steps(self, first: Sequence[str] = ()) -> list[Step]:
        """In an order of which every beginning meets the requirements. `first` come as early as they can."""
        # An added package seldom does harm, and a removed one may be used by something that never declared it.
        rest = sorted(self.units, key=lambda unit: (unit not in self.added, unit in self.removed))
        ordered: dict[str, None] = {}
        for unit in (*first, *rest):
            # A change reaches more than anything that it needs does, unless the two are one step.
            missing = self._reach[unit] - ordered.keys()
            ordered |= dict.fromkeys(sorted(missing, key=lambda other: (len(self._reach[other]), other)))
        return list(dict.fromkeys(map(self.step_of, ordered)))

    def among(self, units: Collection[str]) -> "ChangeGraph":
        kept = frozenset(units)
        needs = {unit: kept.intersection(self.needs.get(unit, ())) for unit in kept}
        return ChangeGraph([unit for unit in self.units if unit in kept], needs, self.added & kept, self.removed & kept)

    @cached_property
    def _reach(self) -> dict[str, frozenset[str]]:
        reach = {}
        for unit in self.units:
            found, unvisited = {unit}, [unit]
            while unvisited:
                new = set(self.needs.get(unvisited.pop(), ())) - found
                found |= new
                unvisited += new
            reach[unit] = frozenset(found)
        return reach
