"""The environments that runs and searches of a target can come to ask for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from repro.registry.case import Case, Target
from repro.runner.bisecting import Scope
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for, with_environment
from repro.runner.measure import ReleaseAxis
from repro.runner.planning import Plan, Resolved
from repro.runner.running import plans_of_run
from repro.runner.session import Session

_RUNGS_TRIED = 2
"""An error climbs the torch ladder once."""


@dataclass(frozen=True, eq=False)
class Need:
    label: str
    experiment: Experiment
    plans: Callable[[], Iterable[Plan]]

    def resolved(self) -> tuple[list[Resolved], str]:
        """Those that may come to be run, and the first refusal."""
        found, refusals = [], []
        for plan in self.plans():
            if isinstance(plan, Resolved):
                found.append(plan)
            else:
                refusals.append(plan.reason)
            if len(found) == _RUNGS_TRIED:
                break
        return found, next(iter(refusals), "")


def needs_of(session: Session, target: Target, scope: Scope | None, options: ProbeOptions) -> Iterator[Need]:
    """Mixes and scouts need nothing more, since they only combine the packages of these."""
    if scope is None:
        yield _of_run(session, target, options, target.id)
        return
    package, releases = scope.package, scope.releases(session.releases, target)
    variants = [options.variant, *(target.table.workarounds if isinstance(target, Case) else ())]
    experiments = [session.experiment_on(package, target, replace(options, variant=name)) for name in variants]
    goods = [symptom.good for symptom in experiments[0].symptoms if symptom.good]
    axis = ReleaseAxis(session.planner, package, [*releases, *(session.releases.release(package, v) for v in goods)])
    for version in axis.versions:
        label = f"{target.id} on {package} {version}"
        for experiment in {experiment.recipe: experiment for experiment in reversed(experiments)}.values():
            yield Need(label, experiment, partial(_plans_at, axis, experiment, version))
        pinned = replace(options, requirements=[*options.requirements, f"{package}=={version}"])
        yield _of_run(session, target, pinned, f"{target.id} --with {package}=={version}")


def _plans_at(axis: ReleaseAxis, experiment: Experiment, version: str) -> Iterator[Plan]:
    return (probe.plan for probe in axis.candidates(experiment, version))


def _of_run(session: Session, target: Target, options: ProbeOptions, label: str) -> Need:
    asked = session.with_wheels(options)
    options = with_environment(session.planner, target, asked)
    experiment = experiment_for(target, options, session.backend)
    return Need(label, experiment, partial(plans_of_run, session, target, experiment, asked, options))
