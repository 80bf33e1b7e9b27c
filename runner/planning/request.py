"""What the planner is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from repro.registry.model import Environment, Recipe, Release
from repro.registry.stated import StatedEnvironment
from repro.runner.index.releases import ReleaseFinder
from repro.runner.planning.plan import Resolved
from repro.runner.sources.archive import Archive
from repro.runner.uv import MINORS


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    cutoff: datetime
    subject: str | None = None
    """The pinned package whose date the cutoff is. Unlike a hold's, its dependencies are never lifted."""
    archives: Sequence[Archive] = ()
    """Each replaces whatever the recipe asks of that package."""
    stated: StatedEnvironment | None = None
    """Set where the recipe holds an environment that someone has, which need not be one that a resolver accepts."""
    overriding: bool = False
    """Whether the exact versions win over what packages declare that they need."""
    preferred: Mapping[str, str] | None = None
    """If set, it resolves as a project is locked: it keeps these versions where it can, and uses no torch ladder."""

    @classmethod
    def of_release(
        cls, finder: ReleaseFinder, package: str, release: Release, recipe: Recipe, archives: Sequence[Archive] = ()
    ) -> Self:
        """Beside the other packages of its day."""
        return cls(recipe.holding({package: release.version}), finder.cutoff(package, release), package, archives)

    @classmethod
    def of_stated(
        cls, finder: ReleaseFinder, stated: StatedEnvironment, recipe: Recipe, archives: Sequence[Archive] = ()
    ) -> Self:
        """What the statement leaves open is filled in as of its newest release."""
        return cls(recipe, finder.newest_cutoff(stated.packages), archives=archives, stated=stated)

    @property
    def verbatim(self) -> Resolved | None:
        """The stated versions as they are, without their dependencies. None if a package has no exact version."""
        if not self.stated or self.archives or self.recipe.base or self.recipe.names - self.recipe.held.keys():
            return None
        return Resolved(Environment(python=self.recipe.python or MINORS[0], packages=self.recipe.held), self.cutoff)

    @property
    def is_installed(self) -> bool:
        """Whether it is exactly an environment on this machine. What that one lacks may be the very cause."""
        stated = self.stated
        return bool(stated and stated.interpreter and not stated.uncertain and self.recipe.held == stated.packages)
