"""`repro check --verify`: the relevant cases, and the user's own scripts, run before and after an upgrade."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from repro.registry.case import Case, Target
from repro.registry.checking import Check, Verified
from repro.registry.checking.standing import Effect
from repro.registry.errors import Inconclusive
from repro.registry.model import Recipe, end_of_day, lost_tests
from repro.registry.stated import StatedEnvironment
from repro.registry.util import some_of
from repro.registry.verdict import Outcome, Reading, Verdict
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for, not_from_the_index
from repro.runner.measure import NamedPlans, Sampler, our_doing
from repro.runner.planning import Plan, Planner, Refused, Request, Resolved
from repro.runner.projects import CommandTarget
from repro.runner.session import Session

_SIDES = ("before", "after")


def verify_upgrade(
    session: Session, check: Check, scripts: Sequence[Target] = (), options: ProbeOptions | None = None
) -> Check:
    """`check`, with what was measured in place of what was looked up. Script arguments go to `scripts` alone."""
    options = options or ProbeOptions()
    own = {script.path.resolve() for script in scripts}
    cases = [profile.case for profile in check.upgrade.concerned if profile.case.path.resolve() not in own]
    if not cases and not scripts:
        return replace(check, remarks=(*check.remarks, "No case concerns this upgrade, so none was run."))
    remarks = list(check.remarks)
    provided = {name for script in scripts for name in not_from_the_index(script, ProbeOptions())}
    try:
        plans = dict(zip(_SIDES, _plans(session.planner, check, provided, remarks), strict=True))
    except Inconclusive as why:
        return replace(check, remarks=(*remarks, f"Nothing was verified. {why.message}"), failed_to_verify=True)

    def measured(target: Target, options: ProbeOptions, reuse: bool) -> Sampler[str]:
        experiment = experiment_for(target, options, session.backend)
        completed = partial(_completed, session.planner, experiment) if isinstance(target, CommandTarget) else None
        axis = NamedPlans.of({side: completed(plan) if completed else plan for side, plan in plans.items()})
        sampler = Sampler(session.prober, axis, experiment, reuse)
        sampler.sample(dict.fromkeys(_SIDES, 1))
        return sampler

    def verdicts(case: Case) -> tuple[Verdict, Verdict]:
        try:
            return _both(measured(case, replace(options, arguments=(), includes=(), variables=(), hub=False), True))
        except Inconclusive as need:
            return (Verdict(Outcome.UNAVAILABLE, need.message),) * 2

    was_hit = {impact.profile.case.id for impact in check.upgrade.findings if impact.before.hit}
    verified = [_of_case(case, *verdicts(case), case.id in was_hit) for case in cases]
    for name, script in _named(scripts, check):
        try:
            # A user's script may read files that key no result, so it always runs.
            verified += _of_own(name, script, measured(script, options, False))
        except Inconclusive as need:
            verified.append(_of_script(name, script, *(Verdict(Outcome.UNAVAILABLE, need.message),) * 2))
    failed = any(entry.own_script and not entry.decided for entry in verified)
    return replace(check, verified=tuple(verified), remarks=tuple(dict.fromkeys(remarks)), failed_to_verify=failed)


def _named(scripts: Sequence[Target], check: Check) -> Iterator[tuple[str, Target]]:
    """Answers are kept by name, so a script goes by its path where another script, or a case, has its id."""
    distinct = {(script.path.resolve(), script.id): script for script in scripts}
    profiles = (*check.upgrade.concerned, *(impact.profile for impact in check.upgrade.findings))
    taken = Counter(name for _, name in {*distinct, *((p.case.path.resolve(), p.case.id) for p in profiles)})
    for script in distinct.values():
        selector = "" if isinstance(script, Case) else script.selector or ""
        yield (script.id if taken[script.id] == 1 else f"{script.path}{selector}"), script


def _of_case(case: Case, before: Verdict, after: Verdict, was_looked_up_as_hit: bool) -> Verified:
    was_hit = before.outcome is Outcome.BUG if before.outcome.decisive else was_looked_up_as_hit
    change = _change(was_hit, after.outcome is Outcome.BUG) if after.outcome.decisive else None
    return Verified(case.id, case.table.title, False, before, after, after.outcome.decisive, change)


def _completed(planner: Planner, experiment: Experiment, plan: Resolved) -> Plan:
    """With whatever the project needs beyond the stated packages, such as pytest."""
    installed = plan.environment.packages
    if experiment.recipe.names <= installed.keys() and not experiment.archives:
        return plan
    recipe = experiment.recipe.holding(installed).on_python(plan.environment.python)
    return planner.plan(Request(recipe, end_of_day(datetime.now(UTC)), archives=experiment.archives))


def _both(sampler: Sampler[str], test: str | None = None) -> tuple[Verdict, Verdict]:
    experiment, readings = replace(sampler.experiment, test=test), (sampler.readings[side] for side in _SIDES)
    before, after = ((experiment.judged(seen.attempts) if seen.attempts else seen).verdict for seen in readings)
    return before, after


def _of_own(name: str, script: Target, sampler: Sampler[str]) -> list[Verified]:
    """Of tests, each that fails on either side has its own answer, so that an old failure hides no new one."""
    before, after = (sampler.readings[side] for side in _SIDES)
    tests = list(dict.fromkeys([*_failing_tests(before), *_failing_tests(after)]))
    failure = before.evidence if before.outcome is Outcome.OTHER_ERROR else None
    if failure and (cause := our_doing(failure, sampler.experiment, script)):
        raise Inconclusive(f"it fails because of how repro runs it: {cause}")
    suites = [reading.evidence.tests for reading in (before, after) if reading.evidence and reading.evidence.tests]
    # A new failure may have kept other tests from running, and is the answer.
    is_as_before = len(suites) == 2 and set(_failing_tests(after)) <= set(_failing_tests(before))
    if lost := list(lost_tests(suites[0].passed, suites[1])) if is_as_before else []:
        return [
            _of_script(test, script, Verdict(Outcome.PASS), Verdict(Outcome.OTHER_ERROR, why)) for test, why in lost
        ]
    if len(tests) < 2:
        return [_of_script(name, script, *_both(sampler))]
    fails_elsewhere = after.outcome is not Outcome.PASS and not _failing_tests(after)
    whole = [_of_script(name, script, *_both(sampler))] if fails_elsewhere else []
    return [*whole, *(_of_script(test, script, *_both(sampler, test)) for test in tests)]


def _failing_tests(reading: Reading) -> list[str]:
    return reading.evidence.tests.not_passing if reading.evidence and reading.evidence.tests else []


def _of_script(name: str, script: Target, before: Verdict, after: Verdict) -> Verified:
    """Any failure counts. One on both sides cannot tell, since the first may hide a second."""
    outcomes = (before.outcome, after.outcome)
    decided = Outcome.PASS in outcomes and Outcome.UNAVAILABLE not in outcomes
    change = _change(*(outcome is not Outcome.PASS for outcome in outcomes)) if decided else "unknown"
    title = f"Your command {script.id}" if isinstance(script, CommandTarget) else f"Your script {script.path}"
    return Verified(name, title, True, before, after, decided, change)


def _change(was_hit: bool, is_hit: bool) -> Effect | None:
    if is_hit:
        return "still_hit" if was_hit else "newly_hit"
    return "fixed" if was_hit else None


def _plans(planner: Planner, check: Check, provided: set[str], remarks: list[str]) -> tuple[Resolved, Resolved]:
    """`provided` are the packages that a command brings along, such as its project."""
    moving = {move.package for move in check.upgrade.moves}
    before = _stated_plan(planner, check.before, moving, provided, remarks)
    if check.asked is None:
        return before, _stated_plan(planner, check.after, moving, provided, remarks)
    asked = {name: check.after.packages[name] for name in check.asked}
    recipe = Recipe(python=before.environment.python if check.before.python else None)
    pins = before.environment.packages | asked

    def request(freed: set[str]) -> Request:
        """Where a pin has to move, an installer takes today's release."""
        held = {name: version for name, version in pins.items() if name not in freed}
        cutoff = planner.releases.newest_cutoff({} if freed else held)
        return Request(recipe.requiring(sorted(freed)).holding(held), cutoff)

    after = planner.plan_freeing(request, pins.keys() - asked.keys())
    if isinstance(after, Refused):
        raise Inconclusive(f"The upgrade cannot be resolved: {after.reason}")
    forced = [change for change in before.changes_to(after).values() if change.package not in asked and change.old]
    if forced:
        moves = ", ".join(f"{change.package} {change.old} to {change.new or 'none'}" for change in forced)
        remarks.append(f"The upgrade also had to move {moves}.")
    return before, after


def _stated_plan(
    planner: Planner, stated: StatedEnvironment, moving: Collection[str], provided: set[str], remarks: list[str]
) -> Resolved:
    """What the index lacks is left out, unless it moves or another version would be installed in its place."""
    stated = planner.obtainable(stated)
    missing = {line.package for line in stated.uncertain if line.package and not line.requirement}
    recipe = Recipe(python=stated.python).requiring(stated.requirements)
    request = Request.of_stated(planner.releases, stated, recipe)
    # A gate must see what an installer would take today for a range, and not what it took at the time.
    as_of_today = replace(request, cutoff=end_of_day(datetime.now(UTC)))
    plan = planner.plan(as_of_today if recipe.names - {*recipe.held} else request)
    if isinstance(plan, Refused):
        raise Inconclusive(f"{stated.origin} cannot be resolved: {plan.reason}")
    if plan.conflict and isinstance(planner.plan(replace(request, stated=None, overriding=True)), Refused):
        raise Inconclusive(f"{stated.origin} cannot be resolved: {plan.conflict}")
    if needed := sorted(name for name in missing if name in moving or name in plan.environment.packages):
        raise Inconclusive(f"{stated.origin} has a {', '.join(needed)} that is no release on the index.")
    if plan.conflict:
        remarks.append(f"The versions in {stated.origin} conflict, so they were installed as stated.")
    if missing := missing - provided:
        remarks.append(f"Verified without {', '.join(sorted(missing))}, which the index does not have as stated.")
    if unstated := sorted(plan.environment.packages.keys() - stated.packages.keys()):
        remarks.append(f"{stated.origin} gives no version of {some_of(unstated, 4)}, so the resolver chose.")
    return plan
