"""The releases at which a passing script's output, time or memory changes."""

from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from repro.registry.case import Target
from repro.registry.errors import Inconclusive, InputError
from repro.registry.util import counted, parse_version, span
from repro.runner.bisecting.causes import advise, with_cause
from repro.runner.bisecting.result import Bisection, Scope, within
from repro.runner.comparing import (
    Comparisons,
    Interval,
    MeasuredLine,
    meter_for,
    required_at,
)
from repro.runner.events import Remark
from repro.runner.experiment import Experiment
from repro.runner.measure import ReleaseAxis, Sampler
from repro.runner.measure.estimate import disk_estimate
from repro.runner.search.levels import Span
from repro.runner.session import Session


def with_declared_ends(scope: Scope, experiment: Experiment) -> Scope:
    """Raises unless both ends are known."""
    case = experiment.as_declared
    if scope.ends_only:
        is_fix = bool(case and scope.first == case.table.reported.get(scope.package))
        good, bad = (scope.last, scope.first) if is_fix else (scope.first, scope.last)
        scope = replace(scope, good=good, bad=bad)
    elif case and case.package == scope.package:
        scope = replace(
            scope, good=scope.good or case.table.symptoms[0].good, bad=scope.bad or case.table.reported[case.package]
        )
    if not (scope.good and scope.bad):
        raise InputError("--measure needs two releases to compare.", "Name them with --good and --bad.")
    return scope


def search_measure(session: Session, target: Target, scope: Scope, result: Bisection) -> None:
    experiment = result.experiment
    assert experiment and experiment.measured and scope.good and scope.bad
    older, newer = sorted((scope.good, scope.bad), key=parse_version)
    if Version(older) == Version(newer):
        raise InputError("--good and --bad name the same release.")
    # Unasked, it looks beyond those two only for a fix.
    seeks_a_fix = newer == scope.bad and not (scope.last or scope.declared_by(target))
    if not scope.declared_by(target):
        scope = replace(scope, first=scope.first or older, last=None if seeks_a_fix else scope.last or newer)
    releases = result.releases = scope.releases(session.releases, target)
    axis, meter = ReleaseAxis(session.planner, result.package, releases), meter_for(session.prober, experiment.measured)
    good, bad = within(scope.good or "", "--good", axis.versions), within(scope.bad or "", "--bad", axis.versions)
    disk = disk_estimate(session.planner, session.home.cache, [(experiment, releases)])
    session.observer(Remark(f"{_estimate(experiment, axis.versions)} {disk}"))

    sampler = Sampler(session.prober, axis, meter.plain(experiment))
    whole = meter.calibrate(required_at(sampler, good, target), required_at(sampler, bad, target), scope.ends_only)
    line = MeasuredLine(meter, sampler, axis.versions)
    ends = Span(good, bad, whole) if older == scope.good else Span(bad, good, whole.inverse(axis.label(bad)))
    steps, likenesses = line.survey(good, bad, ends, scope.exhaustive, seeks_a_fix)

    found = result.comparisons = Comparisons(meter=meter, ends=whole.contrast)
    found.steps, found.unplaced, found.undecided = (
        {s.last: s.comparison for s in steps.found},
        steps.unplaced,
        steps.undecided,
    )
    found.likenesses = likenesses
    result.readings = line.readings(found.likenesses)
    result.plans = {side: sampler.plan(side) for step in steps.found for side in (step.first, step.last)}
    for step in steps.found:
        transition = line.transition(step)
        session.observer(
            Remark(f"{experiment.name}: {transition.kind} in {axis.label(step.last)} (after {step.first}).")
        )
        better = line.contenders[step.last if transition.kind == "fixed" else step.first]
        telling = found.experiments[step.last] = meter.against(experiment, better, step.comparison)
        result.boundaries.append(with_cause(transition, session.prober, telling, axis, result))
    found.take_values(line.contenders)
    if (case := experiment.as_declared) and case.package == result.package:
        # A case's timeline holds each release against the case's own good one, and no other comparison.
        outermost = [version for version in axis.versions if version in line.contenders]
        Sampler(session.prober, axis, experiment).sample(dict.fromkeys([outermost[0], *result.plans, outermost[-1]], 1))
    if not steps.found:
        raise _by_degrees(result.package, steps.unplaced)
    advise(result, sampler, session.planner, further=False)


def _estimate(experiment: Experiment, versions: Sequence[str]) -> str:
    assert experiment.measured is not None
    comparisons = 1 if len(versions) == 2 else 2 * len(versions).bit_length()
    probes = (comparisons + 1) * (13 if experiment.measured.is_sampled else 4)
    searched = f"{counted(len(versions), 'release')} of {experiment.package}, {span(versions)}"
    return f"{experiment.name}: {searched}. About {probes} probes; finding a cause takes more."


def _by_degrees(package: str, unplaced: Sequence[Interval]) -> Inconclusive:
    where = " and ".join(f"{stretch.first} to {stretch.last}" for stretch in unplaced) or "the releases between them"
    return Inconclusive(
        f"The ends differ, but no two neighbouring releases of {package} were seen to."
        f" It may change by degrees over {where}.",
        "Seek smaller steps with --tolerance, or run it on a quieter machine.",
    )
