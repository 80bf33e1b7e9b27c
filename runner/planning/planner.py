"""Planning environments of their time."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial, reduce
from itertools import chain

from packaging.version import Version
from pydantic import AwareDatetime

from repro.registry.errors import HostFault, TransientFault
from repro.registry.model import PYTHON_UNIT, Environment, Recipe, Release, end_of_day
from repro.registry.stated import StatedEnvironment
from repro.registry.store import Store
from repro.registry.util import Value, digest_of, exact_version, parse_requirement
from repro.runner.events import Observer, Remark
from repro.runner.host.gpus import Card
from repro.runner.host.process import retrying
from repro.runner.index.releases import LIST_LIFETIME, ReleaseFinder
from repro.runner.planning.ladder import COMPANION_DELAY, COMPANIONS, RUNGS, UNDECLARED, Ladder, rungs_from
from repro.runner.planning.lifting import resolve_with_holds
from repro.runner.planning.over_base import OverBase
from repro.runner.planning.plan import NotStored, Plan, Refused, Resolved
from repro.runner.planning.python_choice import prefers_another, python_candidates
from repro.runner.planning.request import Request
from repro.runner.planning.resolver import Query, Resolution, Resolver
from repro.runner.planning.stated import on_the_index, remarks_on
from repro.runner.planning.undated import resolve_undated
from repro.runner.uv import FROM_TORCH_INDEX, MINORS, TORCH_BUILDS, Refusal

_EVER = datetime.min.replace(tzinfo=UTC)
_REFUSAL_LIFETIME = timedelta(days=1)
_RULES = 1
"""Raise it when the same request should resolve differently, so that stored plans are made again."""


class _StoredPlan(Value):
    cutoff: AwareDatetime
    made: AwareDatetime
    environment: Environment | None = None
    refusal: str = ""
    download_bytes: dict[str, int] = {}
    rung: str | None = None

    @property
    def plan(self) -> Plan:
        if self.environment is None:
            return Refused(self.refusal, self.rung)
        return Resolved(self.environment, self.cutoff, self.download_bytes, self.rung)

    @property
    def expired(self) -> bool:
        """The past does not change, but today is not over, and a missing wheel may yet be uploaded."""
        age = datetime.now(UTC) - self.made
        if self.made < self.cutoff:
            return age > LIST_LIFETIME
        return self.environment is None and age > _REFUSAL_LIFETIME


class Planner:
    def __init__(
        self,
        resolver: Resolver,
        releases: ReleaseFinder,
        store: Store,
        platform: str,
        observer: Observer,
        fresh: bool,
        over: OverBase | None = None,
        card: Card | None = None,
    ) -> None:
        self.releases = releases
        self.base = over.base if over else None
        self.covered: set[str] = set()
        """The base's packages of which some plan has another copy."""
        self._over = over
        self._card = None if over else card
        self.is_for_a_gpu = self._card is not None
        self._resolver = resolver
        self._store = store
        self._settings = releases.settings
        self._stop = resolver.uv.stop
        self._platform = platform
        self._observer = observer
        self._began = datetime.now(UTC)
        self._fresh = fresh
        self._torch_fault: HostFault | None = None
        self._gave_way: set[str] = set()
        self._skips_unsaid = threading.Lock()
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    @cached_property
    def ladder(self) -> Ladder:
        is_public = not (self._settings.torch_backend or any(self.releases.has_local_builds("torch", v) for v in RUNGS))
        return Ladder(self._platform, self._card, self.releases.listed("torch"), is_public)

    def plans(self, request: Request, stored_only: bool = False) -> Iterator[Plan]:
        """One for each rung of the torch ladder that could matter, best first. Each is made when it is asked for."""
        verbatim = request.verbatim
        if verbatim and request.is_installed:
            yield verbatim
            return
        # Where an index serves no metadata, even resolving a pin would download it.
        if unfit := self._unfit_for_card(request, request.recipe.held, {one.name for one in request.archives}):
            yield unfit
            return
        made = []
        for rung in self.rungs(request):
            made.append(retrying(partial(self._plan_for_host, request, rung, stored_only), self._stop, self._observer))
            found = made[-1].environment if isinstance(made[-1], Resolved) else None
            if found and (unfit := self._unfit_for_card(request, found.packages, found.sources)):
                yield unfit
                return
            if self.base and isinstance(made[-1], Resolved):
                self.covered |= made[-1].environment.without_base().packages.keys() & self.base.packages.keys()
            yield made[-1]
            if made[-1].rung is None:
                break
        refusals = [plan.reason for plan in made if isinstance(plan, Refused)]
        # pip leaves environments that no resolver would.
        if verbatim and len(refusals) == len(made):
            self._observer(Remark(f"These versions conflict, so they are installed as stated. {refusals[0]}", True))
            forced = replace(request, stated=None, overriding=True)
            filled_in = None if self.releases.index_unreachable else self.plan(forced)
            yield replace(filled_in if isinstance(filled_in, Resolved) else verbatim, conflict=refusals[0])

    def plan(self, request: Request) -> Plan:
        """The first that resolves, or else the first refusal."""
        plans = self.plans(request)
        first = next(plans)
        return next((plan for plan in chain([first], plans) if isinstance(plan, Resolved)), first)

    def plan_freeing(self, request: Callable[[set[str]], Request], movable: Collection[str]) -> Plan:
        """Frees the `movable` pins that the resolver objects to, until it resolves. `request` is told which."""
        freed: set[str] = set()
        while isinstance(plan := self.plan(request(freed)), Refused):
            objected = set(filter(Refusal(plan.reason).objects_to, movable)) - freed
            if not objected:
                break
            freed |= objected
        return plan

    def giving_way(self, request: Request, movable: Collection[str], stored_only: bool = False) -> Request:
        """Without those of the `movable` holds that keep it from resolving. Python may be among them."""
        while movable:
            plans = self.plans(replace(request, stated=None), stored_only)
            if not isinstance(first := next(plans), Refused) or any(isinstance(plan, Resolved) for plan in plans):
                break
            refusal, recipe = Refusal(first.reason), request.recipe
            if objected := sorted(filter(refusal.objects_to, recipe.held.keys() & movable)):
                recipe = reduce(Recipe.freeing, objected, recipe)
            elif PYTHON_UNIT in movable and recipe.python and "Python" in first.reason:
                recipe, objected = recipe.on_python(None), ["Python"]
            else:
                break
            if news := [name for name in objected if name not in self._gave_way]:
                self._gave_way.update(news)
                self._observer(Remark(f"Not kept at the stated version where that conflicts: {', '.join(news)}."))
            request = replace(request, recipe=recipe)
        return request

    def obtainable(self, stated: StatedEnvironment, replaced: Collection[str] = ()) -> StatedEnvironment:
        """Less the `replaced` packages, and what the index cannot give. The observer is told what is left out."""
        settled = on_the_index(stated, replaced, self.releases, self._platform, self._stop)
        for remark in remarks_on(settled):
            self._observer(remark)
        return settled

    def rungs(self, request: Request) -> Sequence[Release | None]:
        """The torch builds to try in turn, should the environment hold torch. [None] where the ladder has no say."""
        pinned = request.recipe.held.keys() | {archive.name for archive in request.archives}
        # A pinned companion pins torch through its own requirement.
        if pinned & {"torch", *COMPANIONS} or self._torch_fault or request.preferred is not None or self.base:
            return [None]
        try:
            torch = self.releases.listed("torch")
        except HostFault as fault:
            # An index may refuse torch and serve the rest, so this matters only if torch turns out to be needed.
            self._torch_fault = fault
            return [None]
        ranges = [wanted.specifier for wanted in request.recipe.parsed() if wanted.name == "torch"]

        def admits(version: str) -> bool:
            return all(version in allowed for allowed in ranges)

        def in_range(cutoff: datetime) -> list[Release]:
            return [rung for rung in rungs_from(torch, cutoff) if admits(rung.version)]

        # A range such as torch<2.5 may admit only a lower rung, or none: then torch is of its time like the rest.
        return self.ladder.to_try(in_range(request.cutoff) or in_range(_EVER)[-1:], admits) or [None]

    def _plan_for_host(self, request: Request, rung: Release | None, stored_only: bool) -> Plan:
        plan = self._plan(request, rung, stored_only)
        if plan.rung and self._skips_unsaid.acquire(blocking=False):
            for version, obstacle in self.ladder.obstacles().items():
                if obstacle:
                    self._observer(Remark(f"The ladder skips torch {version}: {obstacle}."))
        is_ours = request.stated is None and request.preferred is None
        if self.is_for_a_gpu and is_ours and isinstance(plan, Resolved) and _starves_triton(plan.environment):
            fed = self._plan(replace(request, recipe=request.recipe.requiring(["setuptools"])), rung, stored_only)
            return fed if isinstance(fed, Resolved) else plan
        return plan

    def _unfit_for_card(self, request: Request, versions: Mapping[str, str], built: Collection[str]) -> Refused | None:
        """For a torch that was pinned, or that had nothing to stand in for it."""
        if not self._card or request.preferred is not None or "torch" not in versions or "torch" in built:
            return None
        reason = self.ladder.refusal_of(versions["torch"])
        return Refused(reason, by_the_card=True) if reason else None

    def _plan(self, request: Request, rung: Release | None, stored_only: bool) -> Plan:
        sources = {archive.name: archive.source for archive in request.archives}
        asked = (request.recipe.plain(), request.cutoff.isoformat(), request.subject, sources, rung and rung.version)
        manner = [*([True] if request.overriding else []), *([] if request.preferred is None else [request.preferred])]
        key, undated_key = (
            digest_of([_RULES, source, self._platform, *asked, *manner])
            for source in (self.releases.source, self._settings.digest)
        )
        with self._locks[key]:
            stored, unreachable = self._store.note("plan", key, _StoredPlan), self.releases.index_unreachable
            if stored is None and unreachable:  # Earlier versions left the dates out of the key.
                stored = self._store.note("plan", undated_key, _StoredPlan)
            old_refusal = stored.refusal if stored and stored.made < self._began else ""
            if stored and ((old_refusal and self._fresh) or self._took_another_build(request, stored)):
                stored = None
            doubted = stored if Refusal(old_refusal).may_pass and not unreachable else None
            if stored and not doubted and (stored_only or not stored.expired or unreachable):
                return stored.plan
            if stored_only and not doubted:
                raise NotStored
            try:
                answer, python = self._resolve(request, rung)
            except TransientFault:
                if doubted and not doubted.expired:  # A repeat needs no index.
                    return doubted.plan
                raise
            if self._torch_fault and _involves_torch(answer):
                raise self._torch_fault
            on_rung = rung.version if rung and _involves_torch(answer) else None
            note = partial(_StoredPlan, cutoff=request.cutoff, made=datetime.now(UTC), rung=on_rung)
            if isinstance(answer, Refusal):
                stored = note(refusal=answer.summary)
            else:
                environment = Environment(python=python, packages=answer.packages, sources=sources | answer.sources)
                stored = note(environment=environment, download_bytes=answer.download_bytes)
            self._store.save_note("plan", key, stored)
            return stored.plan

    def _took_another_build(self, request: Request, stored: _StoredPlan) -> bool:
        """Earlier versions planned 1.1+cpu for 1.1."""
        planned = stored.environment.packages if stored.environment else {}
        return any(
            "+" in planned.get(name, "") and self._must_be_exact(request, name, version)
            for name, version in request.recipe.held.items()
        )

    def _must_be_exact(self, request: Request, name: str, version: str) -> bool:
        """Whether the index has local builds beside that release. Any build of torch does, unless it is searched."""
        is_own_build = self._settings.torch_backend and name in FROM_TORCH_INDEX
        if is_own_build or (name in TORCH_BUILDS and name != request.subject):
            return False
        replaced = any(archive.name == name for archive in request.archives)
        return not replaced and self.releases.has_local_builds(name, version)

    def _resolve(self, request: Request, rung: Release | None) -> tuple[Resolution | Refusal, str]:
        pins = self._pins(request)
        pythons = python_candidates(request.recipe, list(pins.values()), self._platform)
        if not pythons:
            return Refusal(f"No Python from {min(MINORS, key=Version)} on suits the script and these releases."), ""
        tried = []
        for python in pythons:
            answer = self._resolve_on(python, request, pins, rung)
            if isinstance(answer, Resolution) and not self._has_wheels_elsewhere(answer, python):
                return answer, python
            tried.append((answer, python))
            if isinstance(answer, Refusal) and not (answer.concerns_python or answer.build_failed) and len(tried) == 1:
                break
        return next((attempt for attempt in tried if isinstance(attempt[0], Resolution)), tried[0])

    def _pins(self, request: Request) -> dict[str, Release]:
        """The exact versions, and the oldest fitting one for a range that nothing met by the cutoff."""
        pins = {}
        replaced = {archive.name for archive in request.archives}
        for requirement in request.recipe.parsed():
            if requirement.name in replaced or requirement.marker or not requirement.specifier:
                continue
            if version := exact_version(requirement):
                pins[requirement.name] = self.releases.pinned(requirement.name, version)
            elif requirement.name != "torch":
                listed = self.releases.listed(requirement.name).releases
                fitting = [
                    r for r in listed if not r.yanked and requirement.specifier.contains(r.version, prereleases=False)
                ]
                if fitting and all(self.releases.cutoff(requirement.name, r) > request.cutoff for r in fitting):
                    pins[requirement.name] = fitting[0]
        return pins

    def _resolve_on(
        self, python: str, request: Request, pins: dict[str, Release], rung: Release | None
    ) -> Resolution | Refusal:
        replaced = {archive.name for archive in request.archives}
        asked = [wanted for wanted in request.recipe.parsed() if wanted.name not in replaced]
        archives = [archive.requirement for archive in request.archives]
        holds = dict.fromkeys(archives, end_of_day(datetime.now(UTC)))
        for wanted in asked:
            if wanted.name in pins and wanted.name != request.subject:
                holds[str(wanted)] = self.releases.cutoff(wanted.name, pins[wanted.name])
        exact = {**pins, "torch": rung} if rung else pins
        exceptions: dict[str, datetime | None] = dict.fromkeys([*exact, *(r.name for r in asked if exact_version(r))])
        if torch := exact.get("torch"):
            exceptions = dict.fromkeys(COMPANIONS, self.releases.cutoff("torch", torch) + COMPANION_DELAY) | exceptions
        constraints = [
            f"{name}{'===' if self._must_be_exact(request, name, release.version) else '=='}{release.version}"
            for name, release in exact.items()
        ]
        undeclared = UNDECLARED.get(rung.version, []) if rung else []
        constraints += [text for text in undeclared if parse_requirement(text).name not in exact]
        requirements = [*map(str, asked), *archives]
        recipe = request.recipe
        constraints, overrides = ([], constraints) if request.overriding else ([*constraints, *recipe.constraints], [])
        overrides = overrides or list(recipe.overrides)
        query = Query(requirements, constraints, python, request.cutoff, exceptions, overrides, request.preferred or {})
        if self._over:
            return self._over.resolve(request, query, lambda asked: resolve_with_holds(self._resolver, asked, holds))

        def resolve() -> Resolution | Refusal:
            plainly = partial(resolve_with_holds, self._resolver, holds=holds)
            return (
                resolve_undated(plainly, query, self.releases, exact)
                if self._settings.torch_backend
                else plainly(query)
            )

        answer = resolve()
        if rung and isinstance(answer, Refusal) and answer.too_new and answer.mentions("torch"):
            holds[f"torch=={rung.version}"] = self.releases.cutoff("torch", rung)
            answer = resolve()
        return answer

    def _has_wheels_elsewhere(self, resolution: Resolution, python: str) -> bool:
        """An sdist is built only where no wheel exists."""
        releases = (self.releases.listed(name).get(resolution.packages[name]) for name in resolution.without_wheel)
        return any(release and prefers_another(release, python, self._platform) for release in releases)


def _starves_triton(environment: Environment) -> bool:
    """Before 3.3, Triton imports setuptools without declaring it. Only a GPU gives it kernels to build."""
    triton = environment.packages.get("triton")
    return triton is not None and Version(triton) < Version("3.3") and "setuptools" not in environment.packages


def _involves_torch(answer: Resolution | Refusal) -> bool:
    return "torch" in answer.packages if isinstance(answer, Resolution) else answer.mentions("torch")
