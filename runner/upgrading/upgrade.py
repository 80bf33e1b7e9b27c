"""From a project to the newest set of versions with which its command passes."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from packaging.version import Version

from repro.registry.api.library import ApiHistory
from repro.registry.case import Case
from repro.registry.errors import Inconclusive, InputError
from repro.registry.stated import StatedEnvironment
from repro.registry.stated.locked import locked_environment
from repro.registry.util import counted, some_of
from repro.runner.experiment import ProbeOptions, experiment_for, not_from_the_index
from repro.runner.planning import Refused, Resolved
from repro.runner.projects import ProjectCommand
from repro.runner.search.newest import Bounds, Holdback, NewestSet, Versions
from repro.runner.session import Session
from repro.runner.upgrading.choices import Choices
from repro.runner.upgrading.ground import ProjectGround
from repro.runner.upgrading.limits import limits_of
from repro.runner.upgrading.result import INSTALLING, HeldPackage, LimitedPackage, ProvenUpgrade
from repro.runner.upgrading.trials import CONFIRMING_RUNS, MoreSetAside, Trials


def upgrade_project(
    session: Session,
    asked: ProjectCommand,
    options: ProbeOptions | None = None,
    *,
    to: Sequence[str] = (),
    cases: Collection[Case] = (),
    exhaustive: bool = False,
) -> ProvenUpgrade:
    """`to` limits what moves. Once a set has passed, Ctrl-C gives a result that is marked as interrupted."""
    options = session.with_wheels(options)
    stated = options.environment or _locked(asked, options.python)
    target = session.command_target(asked, options, [stated])
    stated = session.planner.obtainable(stated, not_from_the_index(target, options))
    experiment = experiment_for(target, options, session.backend)
    result = ProvenUpgrade(case=target.id, origin=stated.origin)
    with result.being_filled(session.prober):
        choices = Choices(session.planner, target, experiment, stated, to)
        choices.tell_differences(stated, session.observer)
        result.before, result.python = choices.versions_of(choices.start), choices.start.environment.python
        if isinstance(newest := choices.plan(Bounds(result.before)), Refused):
            raise Inconclusive(f"The newest versions cannot be resolved. {newest.reason}")
        trials = Trials(
            session.prober, target, experiment, choices.start, stated, partial(_label, choices.start, newest)
        )
        trials.settle_the_start()
        ground = ProjectGround(choices, trials, ApiHistory.locate(session.home), cases)
        try:
            _fill(result, ground, exhaustive)
        except KeyboardInterrupt:
            result.interrupted = True
    return result


def _locked(asked: ProjectCommand, python: str | None) -> StatedEnvironment:
    if stated := locked_environment(asked.root, python):
        # It would start from the newest release of that package, and set aside the tests that this breaks.
        if stated.disputed:
            cause = f"In {stated.origin}, {stated.disputed[0].reason}, so the version to start from is unknown."
            raise InputError(cause, "Correct that, or name the environment in which the tests pass with --env.")
        return stated
    raise InputError(
        f"{asked.root} has no lock file, pinned requirements or .venv, so the versions to start from are unknown.",
        "Name the environment in which the tests pass with --env: a virtual environment, or `pip freeze`.",
    )


def _label(start: Resolved, newest: Resolved, plan: Resolved) -> str:
    if plan.environment == start.environment:
        return "your versions"
    behind = [f"{name} {change.old}" for name, change in plan.changes_to(newest).items() if change.old and change.new]
    if len(behind) > 8:
        return f"{counted(len(behind), 'package')} short of the newest"
    return f"the newest, but with {some_of(behind, 8)}" if behind else "the newest versions"


def _fill(result: ProvenUpgrade, ground: ProjectGround, exhaustive: bool) -> None:
    best, holds = _confirmed(result, ground, exhaustive)
    for hold in holds:
        if cause := ground.trials.containment(ground.plan_of(hold.failed[hold.at])):
            raise Inconclusive(
                f"With {hold.package} {hold.at}, the command fails because of how repro runs it: {cause}."
            )
    result.held = [_held(hold, ground, best) for hold in holds]
    limits = list(limits_of(ground.choices, best, [hold.package for hold in holds]))
    result.held = [*result.held, *(limit for limit in limits if isinstance(limit, HeldPackage))]
    result.limited = [limit for limit in limits if isinstance(limit, LimitedPackage)]


def _confirmed(result: ProvenUpgrade, ground: ProjectGround, exhaustive: bool) -> tuple[Versions, list[Holdback]]:
    """If more runs overturn a verdict, it searches again. All that has run is stored, so that is quick."""
    trials = ground.trials

    def fails(versions: Versions) -> bool:
        plan = ground.plan_of(versions)
        return INSTALLING in ground.failures(versions) or bool(trials.breakages(plan, CONFIRMING_RUNS))

    while True:
        search = NewestSet(ground, ground.start, exhaustive)
        with suppress(MoreSetAside):
            try:
                holds = search.search()
                if not fails(search.best) and all(fails(hold.failed[hold.at]) for hold in holds):
                    return search.best, holds
            finally:
                _take_proof(result, ground, search.best)


def _take_proof(result: ProvenUpgrade, ground: ProjectGround, best: Versions) -> None:
    """It runs nothing, since the search may just have been interrupted."""
    trials = ground.trials
    if passed := trials.passed_runs(ground.plan_of(best)):
        result.packages, result.passed_runs = best, len(passed)
        result.tests_passed = len(passed[0].tests.passed) if passed[0].tests else None
    result.failing_before, result.flaky = trials.failing_before, trials.flaky
    result.failed_once = sorted(trials.failed_once.difference(trials.flaky))


def _held(hold: Holdback, ground: ProjectGround, best: Versions) -> HeldPackage:
    plan, trials = ground.plan_of(hold.failed[hold.at]), ground.trials
    changes = ground.plan_of(best).changes_to(plan)
    return HeldPackage(
        package=hold.package,
        version=best[hold.package],
        at=hold.at,
        breakages=trials.breakages(plan),
        failed_runs=len(trials.failed_runs(plan)),
        runs=len(trials.runs(plan)),
        moved_with=[change for name, change in changes.items() if name != hold.package],
        also_failed=sorted(hold.failed.keys() - {hold.at}, key=Version),
        unresolvable=sorted(hold.unresolvable, key=Version),
        expected_to_fail={v: hold.expected_to_fail[v].reason for v in sorted(hold.expected_to_fail, key=Version)},
        not_run=sorted(hold.not_run, key=Version),
    )
