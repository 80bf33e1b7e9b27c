"""A script that does two packages' everyday job, and checks the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from repro.registry.case import BareScript, Concern, load_target
from repro.registry.case.concerns import parse_concern
from repro.registry.case.table import ConcernText, PackageName, validated
from repro.registry.catalog import case_folders
from repro.registry.errors import InputError
from repro.registry.model import Access, Question, Recipe
from repro.registry.util import Value, split_script

TABLE = "repro-workload"


class WorkloadTable(Value):
    title: Annotated[str, Field(min_length=1)]
    packages: tuple[PackageName, PackageName]
    since: date = date(2024, 1, 1)
    concerns: tuple[ConcernText, ...] = ()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.packages[0] == self.packages[1]:
            raise ValueError("expected two different packages")
        return self


class _Tools(Value):
    model_config = ConfigDict(extra="ignore")
    table: WorkloadTable | None = Field(None, alias=TABLE)


class _Block(Value):
    model_config = ConfigDict(extra="ignore")
    tool: _Tools = _Tools()


@dataclass(frozen=True)
class Workload:
    target: BareScript
    table: WorkloadTable
    is_declared: bool = True
    """False for a plain script, whose table is made up."""

    @property
    def id(self) -> str:
        return self.target.id

    @property
    def packages(self) -> tuple[str, str]:
        """Those of the rows and of the columns."""
        return self.table.packages

    @property
    def concerns(self) -> tuple[Concern, ...]:
        return tuple(map(parse_concern, self.table.concerns))

    def recipe(self, row: str) -> Recipe:
        """For that release of the first package, with the second free to move."""
        first, second = self.packages
        return self.target.dependencies.freeing(first).holding({first: row}).freeing(second)

    def question(self, row: str) -> Question:
        """Each row is a timeline of the second package."""
        return Question(self.target.script.digest, (), Access(), self.recipe(row).digest, self.packages[1])


def load_workload(path: Path, packages: Sequence[str] = ()) -> Workload:
    """A script without a table is taken to be about the two `packages`."""
    target = load_target(path)
    if not isinstance(target, BareScript):
        raise InputError(f"{path} is a case, which shows a bug. A workload passes where two packages work together.")
    table = None
    if target.selector is None and target.document is None:
        table = validated(_Block, split_script(target.script.source, str(path)).metadata, str(path)).tool.table
    if table is None and not packages:
        raise InputError(f"{path}: tool.{TABLE}: expected this table, but it is missing.", "Add it, or name the pair.")
    is_declared = table is not None
    if table is None:
        # Sorted, so that the order in which they are named makes no other grid.
        table = validated(WorkloadTable, {"title": f"Run {path.name}", "packages": sorted(packages)}, "repro grid")
    if packages and set(packages) != set(table.packages):
        raise InputError(f"{path} is about {' and '.join(table.packages)}, not {' and '.join(packages)}.")
    return Workload(replace(target, dependencies=target.dependencies.requiring(table.packages)), table, is_declared)


def workload_files(folders: Sequence[Path]) -> list[Path]:
    return [path for folder in folders for path in sorted(folder.glob("grids/[!._]*.py"))]


def workloads_in(folders: Sequence[Path | str] = ()) -> list[Workload]:
    """Those in `grids/` of each folder of cases. No folder at all means those that ship with repro."""
    found: dict[str, Workload] = {}
    for path in workload_files(case_folders(folders)):
        if path.stem in found:
            raise InputError(f"Two workloads are named {path.stem}: {found[path.stem].target.path} and {path}.")
        found[path.stem] = load_workload(path)
    return list(found.values())
