"""`repro bisect`: the releases that broke and fixed a script, and the packages to blame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from repro.registry.case import Case, Target
from repro.registry.errors import Inconclusive, InputError
from repro.registry.history import History, history_of
from repro.registry.model.release import Release
from repro.registry.model.symptom import Symptom
from repro.registry.published import published_records
from repro.registry.util.names import package_name, parse_requirement
from repro.registry.verdict import Outcome, Verdict
from repro.registry.verdict.transitions import SymptomChange, Transition, find_symptom_changes
from repro.runner.events import Remark
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for
from repro.runner.index.ranges import releases_in_range
from repro.runner.measure.estimate import search_estimate
from repro.runner.measure.first_failure import first_failure, symptom_of
from repro.runner.measure.mixes import Change, Swaps, change_of, differences
from repro.runner.measure.prober import Reading
from repro.runner.measure.sampler import ReleaseSampler
from repro.runner.planning.stated import with_environment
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
    """The changes that flip the outcome. Empty if no swap could tell."""
    tied: tuple[Change, ...] = ()
    """Changes that the cause cannot run without, and which were therefore not tested apart from it."""


@dataclass(kw_only=True)
class Bisection:
    case: str
    package: str
    releases: Sequence[Release] = ()
    readings: dict[str, Reading] = field(default_factory=dict)
    boundaries: list[Boundary] = field(default_factory=list)
    symptom_changes: list[SymptomChange] = field(default_factory=list)
    learned: Symptom | None = None
    flaky: dict[str, dict[Outcome, int]] = field(default_factory=dict)
    """The counts, for each release whose runs disagree."""
    confidence: float | None = None
    """Stated only where the bug is flaky."""
    probes: int = 0
    """How many were run now."""
    inconclusive: Inconclusive | None = None
    """If set, there are no boundaries."""
    experiment: Experiment | None = None

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {version: reading.verdict for version, reading in self.readings.items()}


def bisect(session: Session, target: Target, scope: Scope, options: ProbeOptions | None = None) -> Bisection:
    result = Bisection(case=target.id, package=package_name(scope.package))
    probes_before = session.prober.probes_run
    try:
        _fill(result, session, target, replace(scope, package=result.package), options or ProbeOptions())
    except Inconclusive as reason:
        result.inconclusive = reason
    result.probes = session.prober.probes_run - probes_before
    return result


def _fill(result: Bisection, session: Session, target: Target, scope: Scope, options: ProbeOptions) -> None:
    stated = options.environment.packages.get(scope.package) if options.environment else None
    experiment = result.experiment = subject_experiment(session, target, scope.package, options)
    declared = target.table.range if isinstance(target, Case) and target.package == scope.package else ""
    named = [scope.bad] if scope.bad else []
    result.releases = releases_in_range(
        session.releases, scope.package, declared, scope.first, scope.last, scope.prereleases, named
    )
    if scope.ends_only:
        result.releases = [*result.releases[:1], *result.releases[1:][-1:]]
    sampler = ReleaseSampler(session, experiment, result.releases)
    expected = _published_outcomes(session, target, experiment, options, sampler.versions)
    order = _starting_order(target, scope, sampler.versions, expected)
    order.sort(key=lambda version: version != stated)
    result.readings = sampler.readings
    sampler.recall()
    session.observer(
        Remark(search_estimate(session, experiment, result.releases, len(sampler.readings), scope.exhaustive, expected))
    )

    width = session.prober.width(experiment)
    if expected and not scope.bad:
        sampler.sample(dict.fromkeys(list(expected)[:2], 1), len(expected))
    start = first_failure(sampler, order, bool(scope.bad), width)
    if not experiment.symptoms:
        result.learned = symptom_of(sampler.readings[start], experiment, target)
        session.observer(Remark(f"Learned at {scope.package} {start}: the bug is {result.learned}"))
        experiment = result.experiment = replace(experiment, symptoms=(result.learned,))
        sampler = ReleaseSampler(session, experiment, result.releases)
        result.readings = sampler.readings
        sampler.recall()

    oldest = bool(scope.first or declared)
    strategy = Strategy(start=start, width=width, exhaustive=scope.exhaustive, oldest=oldest, expected=expected)
    located = locate(sampler.versions, sampler, strategy)
    result.flaky = disagreements(sampler.seen)
    if located.gave_up:
        raise Inconclusive(f"The bug is flaky: {located.gave_up}.", "Make the script repeat its check until it fails.")
    if result.learned and not any(verdict.outcome is Outcome.PASS for verdict in sampler.verdicts.values()):
        raise _passes_nowhere(sampler, start)
    result.confidence = CONFIDENCE if located.flaky else None
    result.symptom_changes = find_symptom_changes(sampler.versions, sampler.verdicts)
    result.boundaries = [_boundary(session, sampler, each, located.flaky) for each in located.transitions]


def subject_experiment(session: Session, target: Target, package: str, options: ProbeOptions) -> Experiment:
    options = with_environment(session, options, package)
    for requirement in map(parse_requirement, options.requirements):
        if requirement.name == package and (requirement.specifier or requirement.url):
            raise InputError(f"--with {requirement} fixes the package being searched.", "Use --from, --to or --bad.")
        if not requirement.url and not requirement.marker:
            session.releases.known(requirement.name, {package, *target.dependencies.names} - {requirement.name})
    experiment = experiment_for(target, options, session.backend)
    return replace(experiment, package=package, recipe=experiment.recipe.freeing(package))


def _published_outcomes(
    session: Session, target: Target, experiment: Experiment, options: ProbeOptions, versions: Sequence[str]
) -> dict[str, Outcome]:
    """Both sides of each published change, if the question asked is the published one."""
    if session.settings.fresh or not isinstance(target, Case) or options.match or options.arguments:
        return {}
    if (experiment.package, experiment.recipe) != (target.package, target.recipe(options.variant)):
        return {}
    history = history_of(target, published_records(target), options.variant, session.backend.host().device)
    # The newest boundary first: it is the one that people are waiting for.
    changes: list[Transition | SymptomChange] = [*reversed(history.transitions), *history.symptom_changes]
    sides = [side for change in changes for side in (change.before, change.at)]
    sides += _end_of_testable(history) if changes else ()
    return {side: history.measured[side].verdict.outcome for side in sides if side and side in versions}


def _end_of_testable(history: History) -> tuple[str, ...]:
    """The newest release that could tell and the next, if that one was tried."""
    versions = [release.version for release in history.releases]
    told = max(versions.index(version) for version, verdict in history.verdicts.items() if verdict.outcome.decisive)
    pair = tuple(versions[told : told + 2])
    return pair if len(pair) == 2 and pair[1] in history.measured else ()


def _starting_order(target: Target, scope: Scope, versions: Sequence[str], expected: dict[str, Outcome]) -> list[str]:
    def spelt_as_listed(version: str | None) -> list[str]:
        return [each for each in versions if version and Version(each) == Version(version)]

    if scope.bad:
        if not spelt_as_listed(scope.bad):
            searched = f"{versions[0]} to {versions[-1]}"
            raise InputError(
                f"--bad {scope.bad} lies outside the range searched, {searched}.", "Widen it with --from or --to."
            )
        return spelt_as_listed(scope.bad)
    published = [version for version, outcome in expected.items() if outcome is Outcome.BUG]
    reported = spelt_as_listed(target.table.reported.get(scope.package)) if isinstance(target, Case) else []
    return list(dict.fromkeys([*published, *reported, *reversed(versions)]))


def _passes_nowhere(sampler: ReleaseSampler, start: str) -> Inconclusive:
    tried, package = len(sampler.readings), sampler.experiment.package
    more = " --exhaustive tries every release." if tried < len(sampler.versions) else ""
    return Inconclusive(
        f"The script passes on none of the {tried} releases of {package} tried, so nothing shows that {package} is"
        f" to blame. It fails with: {sampler.verdicts[start].detail}",
        f"Check the script itself, add what it imports with --with, or widen the range.{more}",
    )


def _boundary(session: Session, sampler: ReleaseSampler, transition: Transition, flaky: bool) -> Boundary:
    if transition.before is None:
        return Boundary(transition)
    old, new = sampler.readings[transition.before], sampler.readings[transition.at]
    assert old.environment and new.environment and sampler.experiment.package
    units = differences(old.environment, new.environment)
    changes = {unit: change_of(unit, old.environment, new.environment) for unit in units}
    if flaky and len(changes) > 1:
        return Boundary(transition)  # One run of each swap would prove nothing.
    swaps = Swaps(session, sampler.experiment, old.plan, new.plan, new.verdict.outcome)
    cause = swaps.cause(list(changes), sampler.experiment.package)
    return Boundary(
        transition, tuple(changes[unit] for unit in cause.flipping), tuple(changes[unit] for unit in cause.tied)
    )
