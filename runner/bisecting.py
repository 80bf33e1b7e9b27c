"""`repro bisect`: the releases that broke and fixed a script, and the packages to blame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from packaging.version import Version

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive, InputError
from repro.registry.model import Change, Release
from repro.registry.util import counted, package_name
from repro.registry.verdict import Outcome, Pin, Reading, State, Transition, Verdict, avoiding, states_of, undoing
from repro.registry.verdict.inference import line_breaks
from repro.registry.verdict.transitions import SymptomChange, find_symptom_changes, find_transitions
from repro.runner.events import BoundarySeen, Remark
from repro.runner.experiment import Experiment, ProbeOptions
from repro.runner.index.ranges import releases_in_range
from repro.runner.index.releases import ReleaseFinder
from repro.runner.measure import (
    Mixes,
    ReleaseAxis,
    Sampler,
    SearchResult,
    advice_on_other_errors,
    first_failing_release,
)
from repro.runner.measure.estimate import disk_estimate, search_estimate
from repro.runner.measure.remedies import adding, upgrading
from repro.runner.measure.starting import hinted_edges, published_outcomes, scan_order
from repro.runner.planning import Planner, Resolved
from repro.runner.search.confirm import CONFIDENCE, disagreements, locate
from repro.runner.search.line import Strategy
from repro.runner.session import Session


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which releases to search."""

    package: str
    bad: str | None = None
    first: str | None = None
    last: str | None = None
    exhaustive: bool = False
    prereleases: bool = False
    ends_only: bool = False
    """Compare the first and the last release, and try none between them."""


@dataclass(frozen=True)
class Boundary:
    transition: Transition
    cause: tuple[Change, ...] = ()
    """The changes that flip the outcome. Empty if no mix could tell."""
    tied: tuple[Change, ...] = ()
    """Changes that the cause cannot run without, and which were therefore not tested apart from it."""
    dependencies: tuple[Change, ...] = ()
    """Set where the release flips the outcome by no longer installing those packages, or by newly installing them."""

    def dependency_words(self, package: str) -> str:
        clauses = (f"{'now' if change.new else 'no longer'} installs {change.package}" for change in self.dependencies)
        return f"{package} {self.transition.at} {' and '.join(clauses)}"


@dataclass(kw_only=True)
class Bisection(SearchResult):
    package: str
    releases: Sequence[Release] = ()
    readings: dict[str, Reading] = field(default_factory=dict)
    boundaries: list[Boundary] = field(default_factory=list)
    symptom_changes: list[SymptomChange] = field(default_factory=list)
    flaky: dict[str, dict[Outcome, int]] = field(default_factory=dict)
    """The counts, for each release whose runs disagree."""
    experiment: Experiment | None = None
    plans: dict[str, Resolved] = field(default_factory=dict)
    """Of the releases on either side of a boundary, for a search that goes on from it."""
    advice: Pin | None = None
    """On the package that flips the newest boundary, which is not always the one that was searched."""
    upgrade: Pin | None = None
    """Where a held package is merely too old."""

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {version: reading.verdict for version, reading in self.readings.items()}

    @property
    def states(self) -> dict[str, State]:
        return states_of(self.releases, self.verdicts)

    @property
    def pin(self) -> str | None:
        return self.advice.requirement if self.advice else None


def bisect(session: Session, target: Target, scope: Scope, options: ProbeOptions | None = None) -> Bisection:
    package, options = package_name(scope.package), options or ProbeOptions()
    scope, result = replace(scope, package=package), Bisection(case=target.id, package=package)
    with result.being_filled(session.prober):
        experiment = result.experiment = session.experiment_on(package, target, options)
        releases = result.releases = _releases(session.releases, target, scope)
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

        environment = options.environment or (None if isinstance(target, Case) else target.stated)
        stated = environment.packages.get(package) if environment else None
        hints = _likely_failing(target, scope, axis.versions, expected, stated)
        order = (
            hints if scope.bad else list(dict.fromkeys([*hints, *scan_order(axis.versions, sampler, scope.exhaustive)]))
        )
        if expected and not scope.bad:
            sampler.sample(dict.fromkeys(list(expected)[:2], 1), len(expected))
        with result.learning_from(sampler):
            start = first_failing_release(sampler, order, target, named=bool(scope.bad))
        result.experiment = sampler.experiment
        if sampler.learned or result.test:
            axis.recall(sampler)

        oldest = bool(scope.first or _declared_range(target, package))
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
        transitions = _find_transitions(result, sampler, axis.versions, strategy)
        if result.learned and start not in hints and not (scope.first or any(t.kind == "broke" for t in transitions)):
            raise _fails_only_long_ago(result, start)
        result.plans = {side: sampler.plan(side) for found in transitions for side in found.sides}
        result.boundaries = [_with_cause(transition, sampler, axis, result) for transition in transitions]
        _advise(result, sampler, session.planner, further=not (scope.ends_only or result.flaky))
        if advice := advice_on_other_errors(sampler, target):
            session.observer(Remark(advice, warning=True))
    return result


def _declared_range(target: Target, package: str) -> str:
    return target.table.range if isinstance(target, Case) and target.package == package else ""


def _releases(finder: ReleaseFinder, target: Target, scope: Scope) -> list[Release]:
    declared, named = _declared_range(target, scope.package), [scope.bad] if scope.bad else []
    releases = releases_in_range(finder, scope.package, declared, scope.first, scope.last, scope.prereleases, named)
    return [*releases[:1], *releases[1:][-1:]] if scope.ends_only else releases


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
    def spelt_as_listed(version: str | None) -> list[str]:
        return [v for v in versions if version and Version(v) == Version(version)]

    if scope.bad:
        if not spelt_as_listed(scope.bad):
            searched = f"{versions[0]} to {versions[-1]}"
            raise InputError(
                f"--bad {scope.bad} lies outside the range searched, {searched}.", "Widen it with --from or --to."
            )
        return spelt_as_listed(scope.bad)
    published = [version for version, outcome in expected.items() if outcome is Outcome.BUG]
    reported = spelt_as_listed(target.table.reported.get(scope.package)) if isinstance(target, Case) else []
    return list(dict.fromkeys([*spelt_as_listed(stated), *published, *reported]))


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


def _with_cause(transition: Transition, sampler: Sampler[str], axis: ReleaseAxis, result: Bisection) -> Boundary:
    if transition.before is None:
        return Boundary(transition)
    old, new = result.plans[transition.before], result.plans[transition.at]
    mixes = Mixes(sampler.prober, sampler.experiment, old, new, result.readings[transition.at].outcome)
    if result.flaky and len(mixes.changes) > 1:
        return Boundary(transition)  # One run of each mix would prove nothing.
    found, changes = mixes.cause(result.package), mixes.changes
    cause, tied = (tuple(changes[unit] for unit in units) for units in (found.flipping, found.tied))
    others = tuple(change for change in cause if change.package != result.package)
    if others and axis.decides(sampler.experiment, transition.before, transition.at, others):
        return Boundary(transition, (changes[result.package],), tied, others)
    return Boundary(transition, cause, tied)


def _advise(result: Bisection, sampler: Sampler[str], planner: Planner, further: bool) -> None:
    """`further` allows more probes, to look for a better way out than a pin."""
    package, last = result.package, result.boundaries[-1]
    blamed = [change.package for change in last.cause] or [package]
    if package in blamed:
        result.advice = avoiding(package, planner.releases.listed(package).releases, result.states)
    else:
        backwards = [Change(change.package, change.new, change.old) for change in last.cause]
        result.advice = undoing(last.cause if last.transition.kind == "broke" else backwards)
    if further and last.transition.kind == "broke":
        newest = max((version for version, state in result.states.items() if state is State.BUG), key=Version)
        if dropped := [change for change in last.dependencies if change.new is None]:
            result.advice = adding(planner, sampler, newest, dropped) or result.advice
        else:
            result.upgrade = upgrading(planner, sampler, newest, blamed, sampler.experiment.recipe.held)
