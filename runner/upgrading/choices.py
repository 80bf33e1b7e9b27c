"""The versions that a project starts from, and the sets that uv lets it move to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from packaging.requirements import Requirement
from packaging.version import Version
from pydantic import TypeAdapter, ValidationError

from repro.registry.errors import Inconclusive, InputError
from repro.registry.model import Recipe, Release, end_of_day
from repro.registry.stated import StatedEnvironment
from repro.registry.stated.declared import Declaration
from repro.registry.util import did_you_mean, exact_version, parse_requirement, some_of
from repro.runner.events import Observer, Remark
from repro.runner.experiment import Experiment
from repro.runner.planning import Plan, Planner, Refused, Request, Resolved, is_part_of_torch
from repro.runner.projects import CommandTarget
from repro.runner.search.newest import Bounds, Versions
from repro.runner.uv import Refusal


class Choices:
    def __init__(
        self,
        planner: Planner,
        target: CommandTarget,
        experiment: Experiment,
        stated: StatedEnvironment,
        to: Sequence[str],
    ) -> None:
        self._planner = planner
        self.direct = experiment.recipe.names
        self._archives = experiment.archives
        self._cutoff = _cutoff(target.declaration)
        self._unbuilt: defaultdict[str, set[str]] = defaultdict(set)
        self._recipe = _unlocked(experiment.recipe, target.declaration).on_python(
            experiment.recipe.python or stated.python
        )
        self.start = self._starting_at(stated, target)
        self._recipe = self._recipe.on_python(self.start.environment.python)
        self.asked = [self._movable(text) for text in to]

    def versions_of(self, plan: Resolved) -> Versions:
        """Those from the index."""
        return {
            name: version for name, version in plan.environment.packages.items() if name not in plan.environment.sources
        }

    def tell_differences(self, stated: StatedEnvironment, observer: Observer) -> None:
        packages = self.start.environment.packages
        differing = [
            f"{name} {packages[name]}, not {version}"
            for name, version in stated.packages.items()
            if name in packages and Version(packages[name]).public != version
        ]
        if differing:
            text = f"{stated.origin} does not meet what is declared, so this starts from {some_of(differing, 5, '; ')}."
            observer(Remark(text, warning=True))

    def follows(self, package: str) -> bool:
        return bool(self.asked) and all(wanted.name != package for wanted in self.asked)

    def published(self, package: str) -> list[Release]:
        """Those that an installer would consider."""
        listed = self._planner.releases.listed(package).releases
        offered = (
            release for release in listed if release.is_final and not release.yanked and "+" not in release.version
        )
        return [release for release in offered if release.uploaded and release.uploaded < self._cutoff]

    def releases(self, package: str) -> list[Release]:
        return [release for release in self.published(package) if not self.limit_on(package, release.version)]

    def limit_on(self, package: str, version: str) -> Requirement | None:
        """What the project or --to says against that release."""
        limits = (wanted for wanted in (*self._declared, *self.asked) if wanted.name == package)
        return next((wanted for wanted in limits if not wanted.specifier.contains(version, prereleases=True)), None)

    def plan(self, bounds: Bounds, keeping: Versions | None = None) -> Plan:
        """A release that cannot be built stops uv, so it is ruled out and uv is asked again."""
        while isinstance(plan := self._plan_within(bounds, keeping), Refused):
            name, version = Refusal(plan.reason).unbuilt or ("", "")
            if not name or version in self._unbuilt[name] or version == bounds.floors.get(name):
                break
            self._unbuilt[name].add(version)
        return plan

    @cached_property
    def _declared(self) -> list[Requirement]:
        python = {"python_version": self._recipe.python or "", "python_full_version": f"{self._recipe.python}.99"}
        texts = (*self._recipe.requirements, *self._recipe.constraints, *self._recipe.overrides)
        return [
            wanted for wanted in map(parse_requirement, texts) if not wanted.marker or wanted.marker.evaluate(python)
        ]

    def _plan_within(self, bounds: Bounds, keeping: Versions | None) -> Plan:
        limits = [f"{name}>={Version(version).public}" for name, version in bounds.floors.items()]
        limits += [f"{name}<={Version(version).public}" for name, version in bounds.ceilings.items()]
        limits += [
            f"{name}!={version}"
            for name, versions in self._unbuilt.items()
            for version in versions - {bounds.floors.get(name)}
        ]
        constraints = sorted({*self._recipe.constraints, *limits, *map(str, self.asked)})
        recipe = self._recipe.model_copy(update={"constraints": tuple(constraints)})
        start = self.versions_of(self.start)
        kept = {name: version for name, version in start.items() if self.follows(name)} if keeping is None else keeping
        plan = self._plan(recipe, kept, self._cutoff)
        # uv takes a yanked release only if it is locked.
        if isinstance(plan, Refused) and (yanked := self._yanked_at_start.items() - kept.items()):
            return self._plan(recipe, {**dict(sorted(yanked)), **kept}, self._cutoff)
        return plan

    @cached_property
    def _yanked_at_start(self) -> Versions:
        finder, start = self._planner.releases, self.versions_of(self.start)
        return {name: version for name, version in start.items() if finder.pinned(name, version).yanked}

    def _plan(self, recipe: Recipe, preferred: Versions, cutoff: datetime) -> Plan:
        return self._planner.plan(Request(recipe, cutoff, archives=self._archives, preferred=dict(preferred)))

    def _starting_at(self, stated: StatedEnvironment, target: CommandTarget) -> Resolved:
        """A project often uses packages that it never declares, so all that is stated stays installed."""
        declared = self._locked_to(stated)
        undeclared: Iterable[str] = stated.packages.keys() - declared.environment.packages.keys()
        if target.asked.extras:  # Then the rest is that of other extras.
            undeclared = set(re.findall(r"[\w.-]+", target.asked.command)).intersection(undeclared)
        self._recipe = self._recipe.requiring(_without_parts_of_torch(undeclared, stated.packages))
        return self._locked_to(stated)

    def _locked_to(self, stated: StatedEnvironment) -> Resolved:
        """What it leaves open is filled in as of its newest release, if that can be done."""
        for cutoff in (min(self._planner.releases.newest_cutoff(stated.packages), self._cutoff), self._cutoff):
            if isinstance(plan := self._plan(self._recipe, stated.packages, cutoff), Resolved):
                return plan
            reason = plan.reason
        remedy = "Choose extras that fit together with --extra, or a Python with --python."
        raise Inconclusive(f"The project's requirements cannot be resolved. {reason}", remedy)

    def _movable(self, text: str) -> Requirement:
        """With only its upper limit and exclusions, since the way there leads through the releases below."""
        wanted, start = parse_requirement(text), self.versions_of(self.start)
        name = wanted.name
        if name not in start:
            raise InputError(f"--to {text}: the project installs no {name} from an index.", did_you_mean(name, start))
        fitting = [release.version for release in self.published(name) if release.version in wanted.specifier]
        if not wanted.specifier:
            return Requirement(name)
        if not fitting:
            raise InputError(f"--to {text}: no final release of {name} meets that.")
        if Version(fitting[-1]) < Version(Version(start[name]).public):
            raise InputError(f"--to {text} would be a downgrade from {start[name]}.", "Try it with `repro run --with`.")
        excluded = [str(clause) for clause in wanted.specifier if clause.operator == "!=" and start[name] in clause]
        return Requirement(f"{name}{','.join([f'<={fitting[-1]}', *excluded])}")


def _unlocked(recipe: Recipe, declaration: Declaration) -> Recipe:
    """Without the exact versions that requirements files give."""

    def loosened(texts: Iterable[str]) -> tuple[str, ...]:
        found = []
        for text, wanted in ((text, parse_requirement(text)) for text in texts):
            if text in declaration.listed and exact_version(wanted):
                wanted.specifier = Requirement(wanted.name).specifier
                found += [str(wanted)] if _without_parts_of_torch([wanted.name], recipe.names) else []
            else:
                found.append(text)
        return tuple(sorted(set(found)))

    changes = {"requirements": loosened(recipe.requirements), "constraints": loosened(recipe.constraints)}
    return recipe.model_copy(update=changes)


def _without_parts_of_torch(names: Iterable[str], beside: Collection[str]) -> list[str]:
    """A freeze lists torch's CUDA libraries, and another torch needs others."""
    return sorted(name for name in names if name == "torch" or not ("torch" in beside and is_part_of_torch(name)))


_DAYS: Mapping[str, float] = {"h": 1 / 24, "d": 1, "w": 7}


def _cutoff(declaration: Declaration) -> datetime:
    now, text = datetime.now(UTC), declaration.exclude_newer
    if not text:
        return end_of_day(now)
    spoken = re.fullmatch(r"(\d{1,5}) ?([hdw])[a-z]*", text)
    try:
        limit: datetime | timedelta = (
            timedelta(int(spoken[1]) * _DAYS[spoken[2]])
            if spoken
            else TypeAdapter(datetime | timedelta).validate_python(text)
        )
    except ValidationError:
        raise InputError(
            f"exclude-newer = {text!r} is not understood.", "Give a date, or days like '7 days'."
        ) from None
    if isinstance(limit, timedelta):  # A whole hour, so that a rerun finds its plans.
        return (now - limit).replace(minute=0, second=0, microsecond=0)
    return min(limit if limit.tzinfo else end_of_day(limit.replace(tzinfo=UTC)), end_of_day(now))
