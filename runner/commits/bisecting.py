"""`repro bisect --commits`: the commits that broke and fixed a script."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

from packaging.version import InvalidVersion, Version

from repro.registry.case import Case, Target
from repro.registry.case.table import RepositoryTable
from repro.registry.commit_boundary import CommitBoundary, short
from repro.registry.errors import Inconclusive, InputError
from repro.registry.util import counted, package_name
from repro.registry.verdict import Outcome, Reading
from repro.runner.bisecting import Bisection, Scope, bisect
from repro.runner.commits.axis import CommitAxis
from repro.runner.commits.repository import Repository
from repro.runner.events import Remark, ignore
from repro.runner.experiment import Experiment, ProbeOptions
from repro.runner.measure import TRIES_AT_BAD, Prober, Sampler, SearchResult, first_failure
from repro.runner.planning import Resolved, is_part_of_torch
from repro.runner.search.confirm import CONFIDENCE, TooFlaky, disagreements
from repro.runner.search.graph import CommitTransition, GraphSearch
from repro.runner.session import Session
from repro.runner.sources.wheels import Wheels


@dataclass(frozen=True)
class Source:
    """Where a package's commits are."""

    repository: str | None = None
    """An address or a folder. By default, the one that the case names."""
    subdirectory: str = ""


@dataclass(kw_only=True)
class CommitBisection(SearchResult):
    package: str
    boundaries: list[CommitBoundary] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    """By commit, in the order in which they were tried."""
    releases: Bisection | None = None
    """The search of releases that it went on from."""
    flaky: dict[str, dict[Outcome, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def repository_table(target: Target, package: str) -> RepositoryTable | None:
    """Set for a case that is about commits of that package, not releases."""
    return target.table.repository if isinstance(target, Case) and target.package == package_name(package) else None


def open_commits(session: Session, target: Target, package: str, source: Source) -> CommitAxis:
    table = repository_table(target, package)
    address = source.repository or (table.url if table else None)
    if address is None:
        raise InputError(f"--commits needs the repository of {package}.", "Give its address or a clone with --repo.")
    repository = Repository(address, session.home.cache, session.stop, session.observer)
    wheels = partial(Wheels, session.home, session.indexes, session.stop, ignore)
    axis = CommitAxis(repository, package, session.planner, wheels)
    if table is None or table.import_path is None:
        return replace(axis, subdirectory=source.subdirectory)
    return replace(axis, import_path=table.import_path, dated_by=repository.resolve(table.reported, package))


def bisect_commits(
    session: Session, target: Target, scope: Scope, source: Source, options: ProbeOptions | None = None
) -> CommitBisection:
    """Between the revisions in `scope`. Without them, releases are searched first, and then each boundary's tags."""
    package, options = package_name(scope.package), replace(options or ProbeOptions(), by_commit=True)
    result = CommitBisection(case=target.id, package=package)
    with result.being_filled(session.prober):
        search = _CommitSearch(result, session.prober, open_commits(session, target, package, source))
        if revisions := _revisions(scope, repository_table(target, package)):
            search.between_revisions(revisions, scope, target, session.experiment_on(package, target, options))
        else:
            search.after_releases(bisect(session, target, scope, options))
    if result.inconclusive:
        result.boundaries = []
    for boundary in result.boundaries:
        session.store.save_conclusion(boundary)
    return result


def _revisions(scope: Scope, table: RepositoryTable | None) -> list[str]:
    """Empty where releases are to be searched first."""
    first, last = scope.first or (table and table.first), scope.last or (table and table.last)
    if not (first and last) and all(_is_version(given) for given in (first, scope.bad, last) if given):
        return []
    if not first:
        raise InputError("A search of commits needs to know where to start.", "Give an older revision with --from.")
    return [first, *([scope.bad] if scope.bad else []), last or "HEAD"]


def _is_version(text: str) -> bool:
    try:
        return "." in text and bool(Version(text))
    except InvalidVersion:
        return False


@dataclass(frozen=True)
class _CommitSearch:
    result: CommitBisection
    prober: Prober
    axis: CommitAxis

    def between_revisions(self, revisions: Sequence[str], scope: Scope, target: Target, experiment: Experiment) -> None:
        repository, package = self.axis.repository, self.axis.package
        ends = list(dict.fromkeys(repository.resolve(revision, package) for revision in revisions))
        if len(ends) < 2:
            raise InputError("--from and --to name the same commit.")
        for older, newer in pairwise(ends):
            repository.require_whole_history(older, newer)
            if repository.is_ancestor(newer, older):
                raise InputError(
                    f"{short(older)} comes after {short(newer)}.", "Give --from, --bad and --to in that order."
                )
        sampler = Sampler(self.prober, self.axis, experiment)
        sampler.sample(dict.fromkeys(ends, 1))
        self.result.readings = dict(sampler.readings)
        order = [repository.resolve(scope.bad, package)] if scope.bad else ends[::-1]
        with self.result.learning_from(sampler):
            first_failure(sampler, order, target, TRIES_AT_BAD)
        readings = {end: sampler.read(end) for end in ends}
        bug_first = sorted(ends, key=lambda end: readings[end].outcome is not Outcome.BUG)
        plans = [sampler.plan(end) for end in bug_first if readings[end].attempts]
        if not sampler.experiment.symptoms or not self._search(sampler.experiment, ends, plans, scope.exhaustive):
            self.result.readings = readings
            raise _no_difference(readings)

    def after_releases(self, releases: Bisection) -> None:
        result, repository, package = self.result, self.axis.repository, self.axis.package
        result.releases, result.learned = releases, releases.learned
        result.test, result.other_tests = releases.test, releases.other_tests
        if releases.inconclusive:
            raise releases.inconclusive
        assert releases.experiment is not None
        for boundary in releases.boundaries:
            if (before := boundary.transition.before) is None:
                continue
            versions, cause = (before, boundary.transition.at), [change.package for change in boundary.cause]
            between = f"Between {package} {versions[0]} and {versions[1]}"
            tags = {version: repository.release_commit(package, version) for version in versions}
            if boundary.dependencies:
                result.notes.append(
                    f"{between} the cause is in what {package} requires, which every commit's probe holds still."
                )
            elif cause and package not in cause:
                result.notes.append(
                    f"{between} the cause is {' and '.join(cause)}, so no commit of {package} is to blame."
                )
            elif missing := " or ".join(version for version, commit in tags.items() if commit is None):
                result.notes.append(f"{between} nothing was searched: the repository has no tag for {missing}.")
            else:
                older, newer = filter(None, tags.values())
                repository.require_whole_history(older, newer)
                if not self._search(releases.experiment, [older, newer], [releases.plans[side] for side in versions]):
                    result.notes.append(f"{between} the tags do not differ as the releases do, once built from source.")
        if not result.boundaries:
            why = " ".join(result.notes) or "The bug is in every release that could tell, so there is no boundary."
            result.notes.clear()
            raise Inconclusive(why, "Name two revisions with --from and --to.")

    def _search(
        self, experiment: Experiment, ends: Sequence[str], plans: Sequence[Resolved], exhaustive: bool = False
    ) -> bool:
        """False if the ends differ in none of the environments of `plans`."""
        result, repository = self.result, self.axis.repository
        for held in _environments_to_hold(plans):
            sampler = Sampler(self.prober, replace(self.axis, held=held), experiment)
            sampler.sample(dict.fromkeys(ends, 1), len(ends))
            outcomes = {end: sampler.readings[end].outcome for end in ends}
            spans = [span for span in pairwise(ends) if {outcomes[end] for end in span} == {Outcome.BUG, Outcome.PASS}]
            if spans:
                break
        else:
            return False
        for older, newer in pairwise(ends):
            between = f"{short(older)} to {short(newer)}"
            if (older, newer) not in spans:
                result.notes.append(
                    f"Not searched: {between}, whose ends give {outcomes[older]} and {outcomes[newer]}."
                )
                continue
            count = len(repository.between([older], newer))
            self.prober.observer(
                Remark(f"{counted(count, 'commit')} from {between}. About {count.bit_length() + 5} probes.")
            )
            found = GraphSearch(repository, sampler, sampler.width, exhaustive).locate(older, newer)
            result.readings |= sampler.readings
            result.flaky |= disagreements(sampler.seen)
            if not found:
                raise TooFlaky(f"on reruns it showed at both ends of {between}")
            result.boundaries += _numbered([self._boundary(experiment, older, newer, change) for change in found])
            if not repository.is_ancestor(found[-1].transition.at, newer):
                result.notes.append(
                    f"{short(found[-1].transition.at)} is on the branch of {short(older)} alone. {short(newer)} lacks"
                    " that change, and behaves like their common ancestor."
                )
        result.confidence = CONFIDENCE if result.flaky else None
        return True

    def _boundary(self, experiment: Experiment, first: str, last: str, found: CommitTransition) -> CommitBoundary:
        commit, *merges = map(self.axis.repository.commit, (found.transition.at, *found.merges))
        return CommitBoundary(
            question=experiment.question.conclusion_key(experiment.symptoms),
            package=self.axis.package,
            device=self.prober.host.device,
            measured=datetime.now(UTC),
            first=first,
            last=last,
            subject=commit.subject,
            committed=commit.date,
            pull_request=next(filter(None, (step.pull_request for step in (commit, *merges))), None),
            merged_by=merges[0].hash if merges else None,
            **asdict(found.transition),
        )


def _numbered(boundaries: Sequence[CommitBoundary]) -> Iterator[CommitBoundary]:
    """So that those of one kind do not replace each other."""
    for boundary in boundaries:
        alike = [other.at for other in boundaries if other.kind == boundary.kind]
        yield boundary.model_copy(update={"ordinal": alike.index(boundary.at) + 1}) if len(alike) > 1 else boundary


def _no_difference(readings: dict[str, Reading]) -> Inconclusive:
    verdicts = {commit: reading.verdict for commit, reading in readings.items()}
    seen = "; ".join(f"{short(c)}: {v.outcome}" + (f" ({v.detail})" if v.detail else "") for c, v in verdicts.items())
    if {Outcome.BUG, Outcome.PASS} <= {verdict.outcome for verdict in verdicts.values()}:
        return Inconclusive(
            f"With the same dependencies both commits behave alike, so a dependency is the likely cause. {seen}.",
            "Hold the versions with which you see the bug, using --with.",
        )
    return Inconclusive(
        f"One end must show the bug and the other pass. {seen}.",
        "Choose other revisions, name a failing one between them with --bad, or hold other packages with --with.",
    )


def _environments_to_hold(plans: Sequence[Resolved]) -> Iterator[Resolved]:
    """Each end's own, with whatever else the other ends need added."""
    for plan in plans:
        own = plan.environment
        extras = {
            name: version
            for other in plans
            for name, version in other.environment.packages.items()
            if other.environment.python == own.python and not ("torch" in own.packages and is_part_of_torch(name))
        }
        yield plan.with_versions(extras | own.packages)
