"""The answer to "which exact environment?": one, or why there is none. Plans are patched only by the methods here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from repro.registry.model import FROM_BASE, PYTHON_UNIT, Change, Environment
from repro.runner.index.bundle import NOT_BUNDLED
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.sources.archive import Archive


@dataclass(frozen=True)
class Refused:
    reason: str
    rung: str | None = None
    """The rung of the torch ladder, where that may be why."""
    by_the_card: bool = False

    @property
    def is_local(self) -> bool:
        """Whether it comes of this host's driver or bundle, and so says nothing that belongs on a timeline."""
        return self.by_the_card or self.reason.startswith(NOT_BUNDLED)


@dataclass(frozen=True)
class Resolved:
    environment: Environment
    cutoff: datetime | None = None
    download_bytes: Mapping[str, int] = field(default_factory=dict)
    rung: str | None = None
    """Set where torch came from the ladder."""
    conflict: str | None = None
    """Set where stated versions are installed although the resolver refuses them: its reason."""

    @classmethod
    def existing(cls, python: str, packages: Mapping[str, str]) -> Self:
        """The user's own environment. Its source keeps its results apart from those of one that we built alike."""
        return cls(Environment(python=python, packages=dict(packages), sources={"python": "existing"}))

    def with_versions(self, versions: Mapping[str, str]) -> Self:
        sources = {k: v for k, v in self.environment.sources.items() if v != FROM_BASE or k not in versions}
        return self._installing(packages=self.environment.packages | dict(versions), sources=sources)

    def without(self, names: Collection[str | None]) -> Self:
        return self._installing(packages={k: v for k, v in self.environment.packages.items() if k not in names})

    def with_wheel(self, wheel: Archive) -> Self:
        sources = self.environment.sources | {wheel.name: wheel.source}
        return self.with_versions({wheel.name: wheel.version})._installing(sources=sources)

    def changes_to(self, new: "Resolved") -> dict[str, Change]:
        """By unit: a package, a torch build with its CUDA libraries, or the Python version."""
        ours, theirs = ({**plan.environment.packages, PYTHON_UNIT: plan.environment.python} for plan in (self, new))
        return {unit: Change(unit, ours.get(unit), theirs.get(unit)) for unit in self._units(new)}

    def mixed_with(self, new: "Resolved", units: Collection[str]) -> "Resolved":
        """With only those of the changes. No resolver is asked, since it would move other packages too."""
        moved = {name for unit, names in self._units(new).items() if unit in units for name in names}

        def mix(olds: dict[str, str], news: dict[str, str]) -> dict[str, str]:
            return {k: v for k, v in olds.items() if k not in moved} | {k: v for k, v in news.items() if k in moved}

        ours, theirs = self.environment, new.environment
        python = (theirs if PYTHON_UNIT in units else ours).python
        packages, sources = mix(ours.packages, theirs.packages), mix(ours.sources, theirs.sources)
        environment = Environment(python=python, packages=packages, sources=sources)
        return Resolved(environment, new.cutoff, {**self.download_bytes, **new.download_bytes})

    def unit_of_each(self, new: "Resolved") -> dict[str, str]:
        """For each package that differs, the change that it is part of."""
        return {name: unit for unit, names in self._units(new).items() for name in names}

    def _units(self, new: "Resolved") -> dict[str, list[str]]:
        ours, theirs = self.environment, new.environment
        packages = ours.packages.items() ^ theirs.packages.items()
        sources = ours.sources.items() ^ theirs.sources.items()
        differing = sorted({name for name, _ in packages | sources})
        units: dict[str, list[str]] = {PYTHON_UNIT: []} if ours.python != theirs.python else {}
        for name in differing:
            with_torch = "torch" in differing and (is_part_of_torch(name) or name in COMPANIONS)
            units.setdefault("torch" if with_torch else name, []).append(name)
        return units

    def _installing(self, **changes: dict[str, str]) -> Self:
        return replace(self, environment=self.environment.model_copy(update=changes), rung=None)


Plan = Resolved | Refused


class NotStored(LookupError):
    """Only what is stored was asked for, and it takes a plan or a probe that has not been made yet."""
