"""What an environment is asked to hold, before any date or release is chosen."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Self

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from repro.registry.util import Value, exact_version, parse_requirement

FROM_BASE = "base"
"""The source of a package that is the base's own."""


class Base(Value):
    """An existing environment, over which the packages in question are layered."""

    origin: str
    """As the user named it. It is in no key."""
    python: str
    packages: dict[str, str]
    fingerprint: str
    """Of its Python and of every package's files."""

    @property
    def source(self) -> str:
        """What an environment over it has as the source of its Python."""
        return f"{FROM_BASE} {self.fingerprint}"

    def overrules(self, recipe: "Recipe") -> list[Requirement]:
        """What the recipe asks for, and its versions do not meet."""
        asked = (wanted for wanted in recipe.parsed() if wanted.name in self.packages)
        return [wanted for wanted in asked if not wanted.specifier.contains(self.packages[wanted.name], True)]


class Recipe(Value):
    requirements: tuple[str, ...] = ()
    """Canonical and sorted. An exact one is a held version."""
    requires_python: str = ""
    python: str | None = None
    """Forces this minor version."""
    constraints: tuple[str, ...] = ()
    """They limit a package without asking for it."""
    overrides: tuple[str, ...] = ()
    """They replace whatever any package asks of those packages."""
    base: str = ""
    """The fingerprint of the base that it lies over."""

    def parsed(self) -> list[Requirement]:
        return [parse_requirement(text) for text in self.requirements]

    @property
    def names(self) -> set[str]:
        return {_name_and_hold(text)[0] for text in self.requirements}

    @property
    def held(self) -> dict[str, str]:
        return {name: version for name, version in map(_name_and_hold, self.requirements) if version}

    def requiring(self, additions: Iterable[str]) -> Self:
        """An addition that names a version replaces what was asked of that package; any other only adds it."""
        requirements = self.parsed()
        for addition in map(parse_requirement, additions):
            same = [old for old in requirements if old.name == addition.name]
            extras = addition.extras.union(*(old.extras for old in same))
            if (addition.specifier or addition.url) and not addition.marker:
                requirements = [old for old in requirements if old not in same]
                addition.extras = extras
            elif any(not old.marker and old.extras >= addition.extras for old in same) and not addition.specifier:
                continue
            requirements.append(addition)
        return self._with(requirements)

    def holding(self, versions: Mapping[str, str]) -> Self:
        return self.requiring(f"{name}=={version}" for name, version in versions.items())

    def freeing(self, package: str) -> Self:
        """With `package` required at any version, as the subject of a search."""
        requirements = self.parsed()
        subject = Requirement(package)
        subject.extras = set().union(*(old.extras for old in requirements if old.name == package))
        unlimited = self._limits_except([package])
        return self.model_copy(update=unlimited)._with([subject, *(old for old in requirements if old.name != package)])

    def over(self, base: Base | None) -> Self:
        """With no say in the versions of Python and of the packages that the base has."""
        if base is None:
            return self
        requirements = self.parsed()
        for requirement in requirements:
            if requirement.name in base.packages and not requirement.url:
                requirement.specifier = SpecifierSet()
        changes = {**self._limits_except(base.packages), "base": base.fingerprint, "python": base.python}
        return self.model_copy(update=changes)._with(requirements)

    def on_python(self, minor: str | None) -> Self:
        return self.model_copy(update={"python": minor})

    def without(self, package: str) -> Self:
        return self._with(requirement for requirement in self.parsed() if requirement.name != package)

    def allows_python(self, minor: str) -> bool:
        return self.python == minor if self.python else python_fits(self.requires_python, minor)

    def _limits_except(self, packages: Collection[str]) -> dict[str, tuple[str, ...]]:
        return {
            kind: tuple(text for text in getattr(self, kind) if parse_requirement(text).name not in packages)
            for kind in ("constraints", "overrides")
        }

    def _with(self, requirements: Iterable[Requirement]) -> Self:
        return self.model_copy(update={"requirements": tuple(sorted({str(wanted) for wanted in requirements}))})


def python_fits(requires_python: str, minor: str) -> bool:
    """Whether some patch release of that minor version meets the specifier."""
    specifier = SpecifierSet(requires_python)
    return any(candidate in specifier for candidate in (f"{minor}.0", f"{minor}.99", *_patches_named(specifier, minor)))


def _patches_named(specifier: SpecifierSet, minor: str) -> list[str]:
    return [
        clause.version for clause in specifier if clause.version.startswith(f"{minor}.") and "*" not in clause.version
    ]


@lru_cache(maxsize=4096)
def _name_and_hold(text: str) -> tuple[str, str | None]:
    requirement = parse_requirement(text)
    return requirement.name, None if requirement.marker else exact_version(requirement)
