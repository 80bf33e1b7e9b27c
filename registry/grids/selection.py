"""The part of a grid that someone asks about, as in `peft==0.17.1 'transformers<5'`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

from packaging.requirements import Requirement

from repro.registry.errors import InputError
from repro.registry.grids.grid import Grid, Pair
from repro.registry.grids.workload import Workload
from repro.registry.util import did_you_mean, exact_version, parse_requirement


@dataclass(frozen=True)
class Selection:
    requirements: Mapping[str, Requirement]
    """For both packages, in the order in which they were named."""

    @classmethod
    def of(cls, requirements: Sequence[str], workload: Workload) -> Self:
        asked = {wanted.name: wanted for wanted in map(parse_requirement, requirements)}
        for wanted in asked.values():
            if wanted.name not in workload.packages or wanted.url or wanted.marker or wanted.extras:
                raise InputError(
                    f"The grid {workload.id} has only releases of {' and '.join(workload.packages)}, and not {wanted}."
                )
        return cls(asked | {name: Requirement(name) for name in workload.packages if name not in asked})

    @property
    def named(self) -> dict[str, str]:
        """The exact versions among them."""
        return {name: version for name, wanted in self.requirements.items() if (version := exact_version(wanted))}

    @property
    def is_one_pair(self) -> bool:
        return self.named.keys() == self.requirements.keys()

    def versions(self, grid: Grid, package: str) -> list[str]:
        """A named release that the grid lacks is stood in for by another patch of its minor version."""
        if package in self.named:
            return list(filter(None, [grid.stand_in(package, self.named[package])]))
        return list(self.requirements[package].specifier.filter(grid.versions(package), prereleases=True))

    def pairs(self, grid: Grid) -> list[Pair]:
        first, second = grid.packages
        return list(product(self.versions(grid, first), self.versions(grid, second)))


def packages_named(requirements: Sequence[str]) -> list[str]:
    names = [parse_requirement(text).name for text in requirements]
    if len(set(names)) < len(names):
        raise InputError(f"A grid is of two different packages, and {names[0]} is named twice.")
    return names


def workload_about(packages: Sequence[str], workloads: Sequence[Workload]) -> Workload:
    """The first that is about those two."""
    if found := next((workload for workload in workloads if set(workload.packages) == set(packages)), None):
        return found
    known = {name for workload in workloads for name in workload.packages}
    misspelt = next(filter(None, (did_you_mean(name, known) for name in packages if name not in known)), None)
    remedy = "`repro grid` lists them. For another pair, give a script that uses both: --workload FILE --run."
    raise InputError(f"There is no grid of {' and '.join(packages)}.", misspelt or remedy)
