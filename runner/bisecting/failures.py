"""The releases at which a script begins and ceases to fail."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive
from repro.registry.model import Symptom
from repro.registry.util import counted
from repro.registry.verdict import Outcome, Transition
from repro.registry.verdict.inference import line_breaks
from repro.registry.verdict.transitions import find_symptom_changes, find_transitions
from repro.runner.bisecting.causes import advise, with_cause
from repro.runner.bisecting.result import Bisection, Scope, as_listed, within
from repro.runner.bisecting.scouts import run_beside_a_scout, scout
from repro.runner.events import BoundarySeen, Remark
from repro.runner.experiment import ProbeOptions, stated_for
from repro.runner.measure import (
    ReleaseAxis,
    Sampler,
    advice_on_other_errors,
    first_failing_release,
)
from repro.runner.measure.estimate import disk_estimate, search_estimate
from repro.runner.measure.starting import hinted_edges, published_outcomes, scan_order
from repro.runner.search.confirm import CONFIDENCE, disagreements, locate
from repro.runner.search.line import Strategy
from repro.runner.session import Session


def search_failure(session: Session, target: Target, scope: Scope, options: ProbeOptions, result: Bisection) -> None:
    experiment, package = result.experiment, result.package
    assert experiment is not None
    releases = result.releases = scope.releases(session.releases, target)
    axis = ReleaseAxis(session.planner, package, releases)
    sampler = Sampler(session.prober, axis, experiment)
    sampler.on_new_point = partial(_announce_boundaries, sampler, axis.versions, set())
    result.readings = sampler.readings
    axis.recall(sampler)

    expected = {} if session.settings.fresh else published_outcomes(sampler, target, options, axis.versions)
    estimate = search_estimate(experiment, releases, len(sampler.readings), scope.exhaustive, expected)
    session.observer(
        Remark(f"{estimate} {disk_estimate(session.planner, session.home.cache, [(experiment, releases)])}")
    )

    environment = stated_for(target, options)
    stated = environment.packages.get(package) if environment else None
    hints = _likely_failing(target, scope, axis.versions, expected, stated)
    order = hints if scope.bad else list(dict.fromkeys([*hints, *scan_order(axis.versions, sampler, scope.exhaustive)]))
    if expected and not scope.bad:
        sampler.sample(dict.fromkeys(list(expected)[:2], 1), len(expected))
    may_scout = not (expected or scope.exhaustive)
    if may_scout and hints:
        run_beside_a_scout(sampler, axis, hints[0])
    if scope.bad and options.match and (building := _if_it_cannot_be_built(sampler, axis, hints[0])):
        sampler, expected = building, {}
        result.readings = sampler.readings
    with result.learning_from(sampler):
        start = first_failing_release(sampler, order, target, named=bool(scope.bad))
    result.experiment = sampler.experiment
    if sampler.learned or result.test:
        axis.recall(sampler)

    oldest = bool(scope.first or scope.declared_by(target))
    strategy = Strategy(
        start=start,
        width=sampler.width,
        exhaustive=scope.exhaustive,
        oldest=oldest,
        expected=expected,
        hinted=() if expected or scope.exhaustive else hinted_edges(sampler, package, start, axis.versions),
        breaks=list(line_breaks(releases)),
        uploaded={release.version: release.uploaded for release in releases if release.uploaded},
    )
    if may_scout:
        scout(sampler, axis, strategy)
    transitions = _find_transitions(result, sampler, axis.versions, strategy)
    if result.learned and start not in hints and not (scope.first or any(t.kind == "broke" for t in transitions)):
        raise _fails_only_long_ago(result, start)
    result.plans = {side: sampler.plan(side) for found in transitions for side in found.sides}
    result.boundaries = [
        with_cause(transition, sampler.prober, sampler.experiment, axis, result) for transition in transitions
    ]
    advise(result, sampler, session.planner, further=not (scope.ends_only or result.flaky))
    if advice := advice_on_other_errors(sampler, target):
        session.observer(Remark(advice, warning=True))


def _if_it_cannot_be_built(sampler: Sampler[str], axis: ReleaseAxis, bad: str) -> Sampler[str] | None:
    """A search for the failed build, if that is what --match describes. Our own builds fall back on older tools."""
    if sampler.read(bad).outcome is Outcome.BUG or not axis.may_need_a_build(bad):
        return None
    symptom = Symptom(install=True, match=sampler.experiment.symptoms[0].match)
    building = Sampler(sampler.prober, axis, replace(sampler.experiment, symptoms=(symptom,)))
    if building.read(bad).outcome is not Outcome.BUG:
        return None
    building.on_new_point = partial(_announce_boundaries, building, axis.versions, set())
    return building


def _announce_boundaries(sampler: Sampler[str], versions: Sequence[str], announced: set[Transition]) -> None:
    experiment = sampler.experiment
    for transition in find_transitions(versions, sampler.verdicts):
        if transition.before and not transition.not_run and transition not in announced:
            announced.add(transition)
            sampler.prober.observer(BoundarySeen(experiment.name, experiment.package or "", transition))


def _find_transitions(
    result: Bisection, sampler: Sampler[str], versions: Sequence[str], strategy: Strategy
) -> list[Transition]:
    try:
        transitions = locate(versions, sampler, strategy)
    finally:
        result.flaky = disagreements(sampler.seen)
    if result.learned and not any(verdict.outcome is Outcome.PASS for verdict in sampler.verdicts.values()):
        raise _passes_nowhere(result, strategy.start)
    result.confidence = CONFIDENCE if result.flaky else None
    result.symptom_changes = find_symptom_changes(versions, sampler.verdicts)
    return transitions


def _likely_failing(
    target: Target, scope: Scope, versions: Sequence[str], expected: dict[str, Outcome], stated: str | None
) -> list[str]:
    if scope.bad:
        return [within(scope.bad, "--bad", versions)]
    published = [version for version, outcome in expected.items() if outcome is Outcome.BUG]
    reported = as_listed(target.table.reported.get(scope.package), versions) if isinstance(target, Case) else []
    return list(dict.fromkeys([*as_listed(stated, versions), *published, *reported]))


def _passes_nowhere(result: Bisection, start: str) -> Inconclusive:
    package, untestable = result.package, sum(read.outcome is Outcome.UNAVAILABLE for read in result.readings.values())
    ran = counted(len(result.readings) - untestable, "release")
    aside = f" ({untestable} more could not be tested)" if untestable else ""
    more = " --exhaustive tries every release." if len(result.readings) < len(result.releases) else ""
    return Inconclusive(
        f"The script passes on none of the {ran} of {package} on which it ran{aside}, so nothing shows that {package}"
        f" is to blame. It fails with: {result.verdicts[start].detail}",
        f"Check the script itself, add what it imports with --with, try another --python, or widen the range.{more}",
    )


def _fails_only_long_ago(result: Bisection, start: str) -> Inconclusive:
    return Inconclusive(
        f"The script fails only up to {result.package} {start}, and passes on no release before it. It may use"
        f" something that did not exist yet. It fails with: {result.verdicts[start].detail}",
        f"If that is your bug, run again with --bad {start}.",
    )
