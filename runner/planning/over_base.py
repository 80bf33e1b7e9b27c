"""Resolving over a base: its packages are held, and those that stand in the way are covered by others."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.model import FROM_BASE, PYTHON_UNIT
from repro.runner.planning.ladder import COMPANIONS, is_part_of_torch
from repro.runner.planning.request import Request
from repro.runner.planning.resolver import Query, Resolution
from repro.runner.sources.base import InstalledBase
from repro.runner.uv import Refusal


@dataclass(frozen=True)
class OverBase:
    base: InstalledBase
    cache: Path

    def resolve(
        self, request: Request, query: Query, resolve: Callable[[Query], Resolution | Refusal]
    ) -> Resolution | Refusal:
        stubs, held = self.base.stubs(self.cache), self.base.packages.keys() - self._named(request)
        # Those that the base lacks are chosen by what they require of its torch.
        query = query.excepting(dict.fromkeys(COMPANIONS))
        while True:
            answer = resolve(replace(query, constraints=[*query.constraints, *(stubs[name] for name in sorted(held))]))
            if isinstance(answer, Resolution):
                return self._with_sources(answer, held)
            involved = {name for name in held if answer.mentions(name) and not _is_built_with_torch(name)}
            if not involved:
                return answer
            # First those of which another version is wanted, and only then those that want one.
            held -= involved & answer.missing or involved

    def _named(self, request: Request) -> set[str]:
        """The packages of which the request wants a copy of its own."""
        named = {*request.recipe.held, *(archive.name for archive in request.archives)}
        if torch := sorted(filter(is_part_of_torch, named & self.base.packages.keys())):
            have = f"{torch[0]} {self.base.packages[torch[0]]}"
            raise InputError(f"--base keeps its own {have}, so no other can be tried.", "Leave out --base.")
        return named

    def _with_sources(self, resolution: Resolution, held: Collection[str]) -> Resolution:
        if "torch" in resolution.packages and "torch" not in held:
            raise InputError(
                f"--base {self.base.origin} has no torch.", "Name a Python that has it, or leave out --base."
            )
        sources = {name: FROM_BASE for name in resolution.packages if name in held}
        return replace(resolution, sources=sources | {PYTHON_UNIT: self.base.source})


def _is_built_with_torch(package: str) -> bool:
    return is_part_of_torch(package) or package in COMPANIONS
