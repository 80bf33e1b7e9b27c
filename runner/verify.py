"""`repro check --verify`: the relevant cases, and the user's own scripts, run before and after an upgrade."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from repro.registry.case import Case, Target
from repro.registry.checking import Check, Verified
from repro.registry.checking.upgrade import Effect
from repro.registry.errors import Inconclusive
from repro.registry.model.recipe import Recipe
from repro.registry.model.release import end_of_day
from repro.registry.stated import StatedEnvironment
from repro.registry.verdict import Outcome, Verdict
from repro.runner.experiment import ProbeOptions, experiment_for
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.planning.stated import first_plan, newest_date
from repro.runner.session import Session


def verify_upgrade(
    session: Session, check: Check, scripts: Sequence[Target] = (), options: ProbeOptions | None = None
) -> Check:
    """`check`, with what was measured in place of what was looked up. Script arguments go to `scripts` alone."""
    options = options or ProbeOptions()
    own = {script.id for script in scripts}
    cases = [profile.case for profile in check.upgrade.concerned if profile.case.id not in own]
    if not cases and not scripts:
        return replace(check, remarks=(*check.remarks, "No case concerns this upgrade, so none was run."))
    remarks = list(check.remarks)
    try:
        plans = _plans(session, check, remarks)
    except Inconclusive as why:
        return replace(check, remarks=(*remarks, f"Nothing was verified. {why.message}"), failed_to_verify=True)

    looked_up = {finding.profile.case.id: finding.before.hit for finding in check.upgrade.findings}
    verified = [
        _of_case(case, *_run(session, case, plans, replace(options, arguments=()), True), looked_up.get(case.id, False))
        for case in cases
    ]
    verified += [_of_script(script, *_run(session, script, plans, options, False)) for script in scripts]
    failed = any(each.own_script and not each.decided for each in verified)
    return replace(check, verified=tuple(verified), remarks=tuple(dict.fromkeys(remarks)), failed_to_verify=failed)


def _run(
    session: Session, target: Target, plans: Sequence[Plan], options: ProbeOptions, reuse: bool
) -> tuple[Verdict, Verdict]:
    """A user's script may read files that key no result, so it always runs."""
    try:
        experiment = experiment_for(target, options, session.backend)
    except Inconclusive as need:
        unable = Verdict(Outcome.UNAVAILABLE, need.message)
        return unable, unable
    measure = session.prober.read if reuse else session.prober.probe
    sides = zip(("before", "after"), plans, strict=True)
    before, after = (measure(experiment, plan, f"{experiment.name}: {side}").verdict for side, plan in sides)
    return before, after


def _of_case(case: Case, before: Verdict, after: Verdict, was_looked_up_as_hit: bool) -> Verified:
    was_hit = before.outcome is Outcome.BUG if before.outcome.decisive else was_looked_up_as_hit
    change = _change(was_hit, after.outcome is Outcome.BUG) if after.outcome.decisive else None
    return Verified(case.id, case.table.title, False, before, after, after.outcome.decisive, change)


def _of_script(script: Target, before: Verdict, after: Verdict) -> Verified:
    """Any failure counts. One on both sides cannot tell, since the first may hide a second."""
    outcomes = (before.outcome, after.outcome)
    decided = Outcome.PASS in outcomes and Outcome.UNAVAILABLE not in outcomes
    change = _change(*(outcome is not Outcome.PASS for outcome in outcomes)) if decided else "unknown"
    return Verified(script.id, f"Your script {script.path}", True, before, after, decided, change)


def _change(was_hit: bool, is_hit: bool) -> Effect | None:
    if is_hit:
        return "still_hit" if was_hit else "newly_hit"
    return "fixed" if was_hit else None


def _plans(session: Session, check: Check, remarks: list[str]) -> tuple[Plan, Plan]:
    moving = {move.package for move in check.upgrade.moves}
    before = _stated_plan(session, check.before, moving, remarks)
    if check.asked is None:
        return before, _stated_plan(session, check.after, moving, remarks)

    assert before.environment is not None
    old, python = before.environment.packages, before.environment.python
    asked = {name: check.after.packages[name] for name in check.asked}
    pins = old | asked
    freed: list[str] = []
    while (after := _resolve(session, pins, freed, python if check.before.python else None)).environment is None:
        in_the_way = [name for name in pins if name not in asked and re.search(rf"(?<![\w-]){name}==", after.refusal)]
        if not in_the_way:
            raise Inconclusive(f"The upgrade cannot be resolved: {after.refusal}")
        freed += in_the_way
        pins = {name: version for name, version in pins.items() if name not in freed}
    new = after.environment.packages | {"Python": after.environment.python}
    old = old | {"Python": python}
    if moved := [f"{name} {old[name]} to {new[name]}" for name in old if name not in asked and old[name] != new[name]]:
        remarks.append(f"The upgrade also had to move {', '.join(moved)}.")
    return before, after


def _stated_plan(session: Session, stated: StatedEnvironment, moving: Collection[str], remarks: list[str]) -> Plan:
    """What the index lacks is left out, unless it moves or another version would be installed in its place."""
    pins = {name: version for name, version in stated.packages.items() if session.releases.listed(name).get(version)}
    ranges = [each.requirement for each in stated.doubts if each.requirement]
    missing = stated.packages.keys() - pins.keys()
    missing |= {each.package for each in stated.doubts if each.package and not each.requirement}
    plan = _resolve(session, pins, ranges, stated.python)
    if plan.environment is None:
        raise Inconclusive(f"{stated.origin} cannot be resolved: {plan.refusal}")
    if needed := sorted(name for name in missing if name in moving or name in plan.environment.packages):
        raise Inconclusive(f"{stated.origin} has a {', '.join(needed)} that is no release on the index.")
    if missing:
        remarks.append(f"Verified without {', '.join(sorted(missing))}, which the index does not have as stated.")
    if unstated := sorted(plan.environment.packages.keys() - pins.keys()):
        which = ", ".join(unstated) if len(unstated) < 5 else f"{len(unstated)} dependencies"
        remarks.append(f"{stated.origin} gives no version of {which}, so the resolver chose.")
    return plan


def _resolve(session: Session, pins: Mapping[str, str], unpinned: Sequence[str], python: str | None) -> Plan:
    """As of the newest pin's day; or of today, as an installer would, where something is asked for without a pin."""
    newest = newest_date(session, pins)
    cutoff = end_of_day(datetime.now(UTC)) if unpinned else newest
    return first_plan(session, Request(Recipe(python=python).requiring(unpinned).holding(pins), cutoff))
