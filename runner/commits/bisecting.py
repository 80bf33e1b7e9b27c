"""`repro bisect --commits`: the commits that broke and fixed a script."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import pairwise

from packaging.version import InvalidVersion, Version

from repro.registry.case import Case, Target
from repro.registry.case.table import RepositoryTable
from repro.registry.commit_boundary import CommitBoundary, short
from repro.registry.conclusions import question_of
from repro.registry.errors import Inconclusive, InputError
from repro.registry.model.evidence import Environment
from repro.registry.model.symptom import Symptom
from repro.registry.util.names import package_name
from repro.registry.util.words import counted
from repro.registry.verdict import Outcome
from repro.runner.bisecting import Bisection, Scope, bisect, subject_experiment
from repro.runner.commits.checkouts import Checkouts, CommitSampler
from repro.runner.commits.repository import Repository
from repro.runner.events import Remark
from repro.runner.experiment import Experiment, ProbeOptions
from repro.runner.measure.first_failure import TRIES_AT_BAD, symptom_of
from repro.runner.measure.prober import Reading
from repro.runner.planning.ladder import is_part_of_torch
from repro.runner.planning.plan import Plan
from repro.runner.search.confirm import CONFIDENCE, disagreements
from repro.runner.search.graph import CommitTransition, GraphSearch
from repro.runner.session import Session


@dataclass(frozen=True)
class Source:
    """Where a package's commits are."""

    repository: str | None = None
    """An address or a folder. By default, the one that the case names."""
    subdirectory: str = ""


@dataclass(kw_only=True)
class CommitBisection:
    case: str
    package: str
    boundaries: list[CommitBoundary] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    """By commit, in the order in which they were tried."""
    releases: Bisection | None = None
    """The search of releases that it went on from."""
    learned: Symptom | None = None
    flaky: dict[str, dict[Outcome, int]] = field(default_factory=dict)
    confidence: float | None = None
    notes: list[str] = field(default_factory=list)
    probes: int = 0
    inconclusive: Inconclusive | None = None


def repository_table(target: Target, package: str) -> RepositoryTable | None:
    """Set for a case that is about commits of that package, not releases."""
    return target.table.repository if isinstance(target, Case) and target.package == package_name(package) else None


def open_checkouts(session: Session, target: Target, package: str, source: Source) -> Checkouts:
    table = repository_table(target, package)
    address = source.repository or (table.url if table else None)
    if address is None:
        raise InputError(f"--commits needs the repository of {package}.", "Give its address or a clone with --repo.")
    repository = Repository(session, address)
    if table is None or table.import_path is None:
        return Checkouts(session, repository, package, subdirectory=source.subdirectory)
    return Checkouts(
        session, repository, package, table.import_path, dated_by=repository.resolve(table.reported, package)
    )


def bisect_commits(
    session: Session, target: Target, scope: Scope, source: Source, options: ProbeOptions | None = None
) -> CommitBisection:
    """Between the revisions in `scope`. Without them, releases are searched first, and then each boundary's tags."""
    result = CommitBisection(case=target.id, package=package_name(scope.package))
    options, probes_before = replace(options or ProbeOptions(), by_commit=True), session.prober.probes_run
    try:
        checkouts = open_checkouts(session, target, result.package, source)
        if revisions := _revisions(scope, repository_table(target, result.package)):
            _between_revisions(result, checkouts, target, revisions, scope, options)
        else:
            _from_releases(result, checkouts, target, scope, options)
    except Inconclusive as reason:
        result.inconclusive, result.boundaries = reason, []
    for boundary in result.boundaries:
        boundary.save(session.store)
    result.probes = session.prober.probes_run - probes_before
    return result


def _revisions(scope: Scope, table: RepositoryTable | None) -> list[str]:
    """Empty where releases are to be searched first."""
    first, last = scope.first or (table and table.first), scope.last or (table and table.last)
    if not (first and last) and all(_is_version(each) for each in (first, scope.bad, last) if each):
        return []
    if not first:
        raise InputError("A search of commits needs to know where to start.", "Give an older revision with --from.")
    return [first, *([scope.bad] if scope.bad else []), last or "HEAD"]


def _is_version(text: str) -> bool:
    try:
        return "." in text and bool(Version(text))
    except InvalidVersion:
        return False


def _between_revisions(
    result: CommitBisection,
    checkouts: Checkouts,
    target: Target,
    revisions: Sequence[str],
    scope: Scope,
    options: ProbeOptions,
) -> None:
    repository = checkouts.repository
    ends = list(dict.fromkeys(repository.resolve(revision, result.package) for revision in revisions))
    if len(ends) < 2:
        raise InputError("--from and --to name the same commit.")
    for older, newer in pairwise(ends):
        repository.require_whole_history(older, newer)
        if repository.is_ancestor(newer, older):
            raise InputError(
                f"{short(older)} comes after {short(newer)}.", "Give --from, --bad and --to in that order."
            )
    experiment = subject_experiment(checkouts.session, target, result.package, options)
    bad = repository.resolve(scope.bad, result.package) if scope.bad else None
    readings = _readings_of_their_time(checkouts, experiment, ends)
    result.readings = dict(readings)
    if not experiment.symptoms:
        failing = [end for end in ends if readings[end].verdict.outcome is Outcome.OTHER_ERROR and bad in (None, end)]
        if not failing:
            raise _no_difference(readings)
        result.learned = symptom_of(readings[failing[-1]], experiment, target)
        checkouts.session.observer(Remark(f"Learned at {short(failing[-1])}: the bug is {result.learned}"))
        experiment = replace(experiment, symptoms=(result.learned,))
        readings = {end: checkouts.of_its_time(experiment, end) for end in ends}
    plans = [reading.plan for reading in sorted(readings.values(), key=lambda r: r.verdict.outcome is not Outcome.BUG)]
    if not _search(result, checkouts, experiment, ends, plans, scope.exhaustive):
        result.readings = readings
        raise _no_difference(readings)


def _readings_of_their_time(checkouts: Checkouts, experiment: Experiment, ends: Sequence[str]) -> dict[str, Reading]:
    readings = {end: checkouts.of_its_time(experiment, end) for end in ends}
    # A bug that shows only now and then deserves more than one chance.
    while all(each.verdict.outcome is Outcome.PASS for each in readings.values()):
        end = min(ends, key=lambda end: len(readings[end].verdicts))
        if len(readings[end].verdicts) >= TRIES_AT_BAD:
            break
        checkouts.of_its_time(experiment, end, rerun=True)
        readings[end] = checkouts.of_its_time(experiment, end)
    return readings


def _no_difference(readings: dict[str, Reading]) -> Inconclusive:
    verdicts = {commit: reading.verdict for commit, reading in readings.items()}
    seen = "; ".join(f"{short(c)}: {v.outcome}" + f" ({v.detail})" * bool(v.detail) for c, v in verdicts.items())
    if {Outcome.BUG, Outcome.PASS} <= {verdict.outcome for verdict in verdicts.values()}:
        return Inconclusive(
            f"The ends differ only beside the packages of their own days, and not with those held still. {seen}.",
            "The change may be in another package. Hold the versions with which you see it, using --with.",
        )
    return Inconclusive(
        f"One end must show the bug and the other pass. {seen}.",
        "Choose other revisions, name a failing one between them with --bad, or hold other packages with --with.",
    )


def _from_releases(
    result: CommitBisection, checkouts: Checkouts, target: Target, scope: Scope, options: ProbeOptions
) -> None:
    releases = result.releases = bisect(checkouts.session, target, scope, options)
    result.learned, package, repository = releases.learned, result.package, checkouts.repository
    if releases.inconclusive:
        raise releases.inconclusive
    assert releases.experiment is not None
    for boundary in releases.boundaries:
        if (before := boundary.transition.before) is None:
            continue
        versions, cause = (before, boundary.transition.at), [change.package for change in boundary.cause]
        between = f"Between {package} {versions[0]} and {versions[1]}"
        tags = {version: repository.release_commit(package, version) for version in versions}
        if cause and package not in cause:
            result.notes.append(f"{between} the cause is {' and '.join(cause)}, so no commit of {package} is to blame.")
        elif missing := [version for version, commit in tags.items() if commit is None]:
            result.notes.append(
                f"{between} nothing was searched: the repository has no tag for {' or '.join(missing)}."
            )
        else:
            older, newer = filter(None, tags.values())
            repository.require_whole_history(older, newer)
            plans = [releases.readings[version].plan for version in versions]
            if not _search(result, checkouts, releases.experiment, [older, newer], plans, exhaustive=False):
                result.notes.append(f"{between} the tags do not differ as the releases do, once built from source.")
    if not result.boundaries:
        why = " ".join(result.notes) or "The bug is in every release that could tell, so there is no boundary."
        result.notes.clear()
        raise Inconclusive(why, "Name two revisions with --from and --to.")


def _search(
    result: CommitBisection,
    checkouts: Checkouts,
    experiment: Experiment,
    ends: Sequence[str],
    plans: Sequence[Plan],
    exhaustive: bool,
) -> bool:
    """False if the ends differ in none of the environments of `plans`."""
    session, repository = checkouts.session, checkouts.repository
    for held in _environments_to_hold(plans):
        sampler = CommitSampler(checkouts, experiment, held)
        sampler.sample(dict.fromkeys(ends, 1), len(ends))
        outcomes = {end: sampler.readings[end].verdict.outcome for end in ends}
        spans = [span for span in pairwise(ends) if {outcomes[end] for end in span} == {Outcome.BUG, Outcome.PASS}]
        if spans:
            break
    else:
        return False
    search = GraphSearch(repository, sampler, session.prober.width(experiment), exhaustive)
    for older, newer in pairwise(ends):
        between = f"{short(older)} to {short(newer)}"
        if (older, newer) not in spans:
            result.notes.append(f"Not searched: {between}, whose ends give {outcomes[older]} and {outcomes[newer]}.")
            continue
        count = len(repository.between([older], newer))
        session.observer(Remark(f"{counted(count, 'commit')} from {between}. About {count.bit_length() + 5} probes."))
        found = search.locate(older, newer)
        result.readings |= sampler.readings
        result.flaky |= disagreements(sampler.seen)
        if not found:
            raise Inconclusive(f"The bug is flaky, and on reruns it showed at both ends of {between}.")
        result.boundaries += [_boundary(checkouts, experiment, (older, newer), each) for each in found]
        if not repository.is_ancestor(found[-1].transition.at, newer):
            result.notes.append(
                f"{short(found[-1].transition.at)} is on the branch of {short(older)} alone. {short(newer)} lacks that"
                " change, and behaves like their common ancestor."
            )
    result.confidence = CONFIDENCE if result.flaky else None
    return True


def _environments_to_hold(plans: Sequence[Plan]) -> Iterator[Plan]:
    """Each end's own, with whatever else the other ends need added."""
    environments: list[Environment] = [plan.environment for plan in plans if plan.environment]
    for plan in plans:
        if own := plan.environment:
            packages = {
                name: version
                for other in environments
                for name, version in other.packages.items()
                if other.python == own.python and not ("torch" in own.packages and is_part_of_torch(name))
            }
            yield plan.model_copy(update={"environment": own.model_copy(update={"packages": packages | own.packages})})


def _boundary(
    checkouts: Checkouts, experiment: Experiment, ends: tuple[str, str], found: CommitTransition
) -> CommitBoundary:
    transition = found.transition
    assert transition.before and transition.kind != "appeared"
    commit, *merges = map(checkouts.repository.commit, (transition.at, *found.merges))
    numbers = [each.pull_request for each in (commit, *merges)]
    return CommitBoundary(
        question=question_of(experiment.script.digest, experiment.recipe, experiment.symptoms, experiment.arguments),
        package=checkouts.package,
        device=checkouts.session.backend.host().device,
        measured=datetime.now(UTC),
        first=ends[0],
        last=ends[1],
        kind=transition.kind,
        before=transition.before,
        at=transition.at,
        subject=commit.subject,
        committed=commit.date,
        pull_request=next(filter(None, numbers), None),
        merged_by=merges[0].hash if merges else None,
        untestable=transition.untestable,
        not_run=transition.not_run,
    )
