"""What connects the search for the newest set to uv, to probes and to what is known."""

from collections.abc import Collection, Sequence

from repro.registry.api.library import ApiHistory
from repro.registry.case import Case
from repro.registry.model import Release
from repro.runner.measure.suspects import suspects_in
from repro.runner.planning import COMPANIONS, Resolved, is_part_of_torch
from repro.runner.search.newest import Bounds, Hint, Versions
from repro.runner.upgrading.choices import Choices
from repro.runner.upgrading.hints import hints_from
from repro.runner.upgrading.trials import Trials


class ProjectGround:
    def __init__(self, choices: Choices, trials: Trials, history: ApiHistory, cases: Collection[Case]) -> None:
        self.choices = choices
        self.trials = trials
        self._history = history
        self._cases = cases
        self._plans: dict[frozenset[tuple[str, str]], Resolved] = {}
        self._hints: dict[str, list[Hint]] = {}
        self.start = self._noted(choices.start)

    def plan_of(self, versions: Versions) -> Resolved:
        return self._plans[frozenset(versions.items())]

    def releases(self, package: str) -> Sequence[Release]:
        return self.choices.releases(package)

    def is_heavy(self, package: str) -> bool:
        return is_part_of_torch(package) or package in COMPANIONS

    def is_direct(self, package: str) -> bool:
        return package in self.choices.direct

    def follows(self, package: str) -> bool:
        return self.choices.follows(package)

    def resolve(self, bounds: Bounds, keeping: Versions | None = None) -> Versions | None:
        plan = self.choices.plan(bounds, keeping)
        return self._noted(plan) if isinstance(plan, Resolved) else None

    def failures(self, versions: Versions) -> dict[str, str]:
        return {seen.test: seen.error.partition(":")[0] for seen in self.trials.breakages(self.plan_of(versions))}

    def hints(self, versions: Versions) -> list[Hint]:
        plan = self.plan_of(versions)
        environment = plan.environment
        if environment.digest not in self._hints:
            run = self.trials.failed_runs(plan)[0]
            self._hints[environment.digest] = hints_from(run, environment, self._history, self._cases)
        return self._hints[environment.digest]

    def suspects(self, versions: Versions) -> list[str]:
        return suspects_in(self.trials.failed_runs(self.plan_of(versions))[0], versions)

    def _noted(self, plan: Resolved) -> Versions:
        versions = self.choices.versions_of(plan)
        self._plans.setdefault(frozenset(versions.items()), plan)
        return versions
