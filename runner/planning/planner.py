"""Planning environments of their time."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from packaging.version import Version

from repro.registry.errors import HostFault
from repro.registry.model.evidence import Environment
from repro.registry.model.recipe import Recipe
from repro.registry.model.release import Release, end_of_day
from repro.registry.store import Store
from repro.registry.util.names import exact_version
from repro.registry.util.value import digest_of
from repro.runner.index.releases import ReleaseFinder
from repro.runner.index.settings import IndexSettings
from repro.runner.planning.ladder import COMPANION_DELAY, COMPANIONS, rungs_from
from repro.runner.planning.lifting import resolve_with_holds
from repro.runner.planning.plan import Plan
from repro.runner.planning.python_choice import MINORS, prefers_another, python_candidates
from repro.runner.planning.resolver import Query, Resolution, Resolver
from repro.runner.sources.archive import Archive
from repro.runner.uv.failure import Refusal

_EVER = datetime.min.replace(tzinfo=UTC)
_RULES = 1
"""Raise it when the same request should resolve differently, so that stored plans are made again."""


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    cutoff: datetime
    subject: str | None = None
    """The pinned package whose date the cutoff is. Unlike a hold's, its dependencies are never lifted."""
    archives: Sequence[Archive] = ()
    """Each replaces whatever the recipe asks of that package."""


class Planner:
    def __init__(
        self,
        resolver: Resolver,
        releases: ReleaseFinder,
        store: Store,
        settings: IndexSettings,
        platform: str,
        fresh: bool,
    ) -> None:
        self._resolver = resolver
        self._releases = releases
        self._store = store
        self._settings = settings
        self._platform = platform
        self._refusals_since = datetime.now(UTC) if fresh else _EVER
        self._torch_fault: HostFault | None = None
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def rungs(self, request: Request) -> Sequence[Release | None]:
        """The torch builds to try in turn, should the environment hold torch. [None] where the ladder has no say."""
        pinned = request.recipe.held.keys() | {archive.name for archive in request.archives}
        # A pinned companion pins torch through its own requirement.
        if pinned & {"torch", *COMPANIONS} or self._torch_fault:
            return [None]
        try:
            torch = self._releases.listed("torch")
        except HostFault as fault:
            # An index may refuse torch and serve the rest, so this matters only if torch turns out to be needed.
            self._torch_fault = fault
            return [None]
        ranges = [each.specifier for each in request.recipe.parsed() if each.name == "torch"]

        def in_range(cutoff: datetime) -> list[Release]:
            return [rung for rung in rungs_from(torch, cutoff) if all(rung.version in each for each in ranges)]

        # A range such as torch<2.5 may admit only a lower rung, or none: then torch is of its time like the rest.
        return in_range(request.cutoff) or in_range(_EVER)[-1:] or [None]

    def plan(self, request: Request, rung: Release | None, stored_only: bool = False) -> Plan | None:
        """None only with `stored_only`, for a plan that has not been made yet."""
        sources = {archive.name: archive.source for archive in request.archives}
        asked = (request.recipe.plain(), request.cutoff.isoformat(), request.subject, sources, rung and rung.version)
        key = digest_of([_RULES, self._settings.digest, self._platform, *asked])
        with self._locks[key]:
            stored = self._store.note("plan", key, Plan)
            if stored and stored.environment is None and stored.made < self._refusals_since:
                stored = None
            if stored_only or (stored and (not stored.expired or self._releases.index_unreachable)):
                return stored
            answer, python = self._resolve(request, rung)
            if self._torch_fault and _involves_torch(answer):
                raise self._torch_fault
            plan = _as_plan(answer, python, request, rung)
            self._store.save_note("plan", key, plan)
            return plan

    def _resolve(self, request: Request, rung: Release | None) -> tuple[Resolution | Refusal, str]:
        pins = self._pins(request)
        pythons = python_candidates(request.recipe, list(pins.values()), self._platform)
        if not pythons:
            return Refusal(
                f"No Python from {min(MINORS, key=Version)} on suits both the script and these releases."
            ), ""
        tried = []
        for python in pythons:
            answer = self._resolve_on(python, request, pins, rung)
            if isinstance(answer, Resolution) and not self._has_wheels_elsewhere(answer, python):
                return answer, python
            tried.append((answer, python))
            if isinstance(answer, Refusal) and not (answer.concerns_python or answer.build_failed) and len(tried) == 1:
                break
        return next((each for each in tried if isinstance(each[0], Resolution)), tried[0])

    def _pins(self, request: Request) -> dict[str, Release]:
        """The exact versions, and the oldest fitting one for a range that nothing met by the cutoff."""
        pins = {}
        replaced = {archive.name for archive in request.archives}
        for requirement in request.recipe.parsed():
            if requirement.name in replaced or requirement.marker or not requirement.specifier:
                continue
            if version := exact_version(requirement):
                pins[requirement.name] = self._releases.release(requirement.name, Version(version).public)
            elif requirement.name != "torch":
                listed = self._releases.listed(requirement.name).releases
                fitting = [
                    r for r in listed if not r.yanked and requirement.specifier.contains(r.version, prereleases=False)
                ]
                if fitting and all(self._releases.cutoff(requirement.name, r) > request.cutoff for r in fitting):
                    pins[requirement.name] = fitting[0]
        return pins

    def _resolve_on(
        self, python: str, request: Request, pins: dict[str, Release], rung: Release | None
    ) -> Resolution | Refusal:
        replaced = {archive.name for archive in request.archives}
        asked = [each for each in request.recipe.parsed() if each.name not in replaced]
        archives = [archive.requirement for archive in request.archives]
        holds = dict.fromkeys(archives, end_of_day(datetime.now(UTC)))
        for each in asked:
            if each.name in pins and each.name != request.subject:
                holds[str(each)] = self._releases.cutoff(each.name, pins[each.name])
        exact = {**pins, "torch": rung} if rung else pins
        exceptions: dict[str, datetime | None] = dict.fromkeys([*exact, *(r.name for r in asked if exact_version(r))])
        if torch := exact.get("torch"):
            # Torch's own indexes have no reliable dates; a companion's requirement on torch then decides.
            date = None if self._settings.torch_backend else self._releases.cutoff("torch", torch) + COMPANION_DELAY
            exceptions = dict.fromkeys(COMPANIONS, date) | exceptions
        constraints = [f"{name}=={release.version}" for name, release in exact.items()]
        query = Query([*map(str, asked), *archives], constraints, python, request.cutoff, exceptions)
        answer = resolve_with_holds(self._resolver, query, holds)
        if rung and isinstance(answer, Refusal) and answer.too_new and answer.mentions("torch"):
            holds[f"torch=={rung.version}"] = self._releases.cutoff("torch", rung)
            answer = resolve_with_holds(self._resolver, query, holds)
        return answer

    def _has_wheels_elsewhere(self, resolution: Resolution, python: str) -> bool:
        """An sdist is built only where no wheel exists."""
        releases = (self._releases.listed(name).get(resolution.packages[name]) for name in resolution.without_wheel)
        return any(release and prefers_another(release, python, self._platform) for release in releases)


def _involves_torch(answer: Resolution | Refusal) -> bool:
    return "torch" in answer.packages if isinstance(answer, Resolution) else answer.mentions("torch")


def _as_plan(answer: Resolution | Refusal, python: str, request: Request, rung: Release | None) -> Plan:
    common = {
        "cutoff": request.cutoff,
        "made": datetime.now(UTC),
        "rung": rung.version if rung and _involves_torch(answer) else None,
    }
    if isinstance(answer, Refusal):
        return Plan.model_validate(common | {"refusal": answer.summary})
    sources = {archive.name: archive.source for archive in request.archives}
    environment = Environment(python=python, packages=answer.packages, sources=sources)
    return Plan.model_validate(common | {"environment": environment, "download_bytes": answer.download_bytes})
