"""`repro bisect --commits`: the commits that broke and fixed a script."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from packaging.version import InvalidVersion, Version

from repro.registry.case import Case, Target
from repro.registry.case.table import RepositoryTable
from repro.registry.commit_boundary import short
from repro.registry.errors import Inconclusive, InputError
from repro.registry.util import counted, package_name
from repro.registry.verdict import Outcome, Reading
from repro.runner.bisecting import Bisection, Scope, bisect
from repro.runner.commits.axis import CommitAxis
from repro.runner.commits.measured import MeasuredCommitSearch
from repro.runner.commits.repository import Repository
from repro.runner.commits.result import CommitBisection, CommitSearch, environments_to_hold
from repro.runner.comparing import Comparisons
from repro.runner.events import Remark, ignore
from repro.runner.experiment import Experiment, ProbeOptions
from repro.runner.measure import TRIES_AT_BAD, Sampler, first_failure
from repro.runner.planning import Resolved
from repro.runner.search.confirm import CONFIDENCE, TooFlaky, disagreements
from repro.runner.search.graph import GraphSearch
from repro.runner.session import Session
from repro.runner.sources.wheels import Wheels

__all__ = ["CommitBisection", "Source", "bisect_commits", "open_commits", "repository_table"]


@dataclass(frozen=True)
class Source:
    """Where a package's commits are."""

    repository: str | None = None
    """An address or a folder. By default, the one that the case names."""
    subdirectory: str = ""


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
        search = _Search(result, session.prober, open_commits(session, target, package, source))
        revisions = _revisions(scope, repository_table(target, package))
        if revisions and options.measure:
            MeasuredCommitSearch(result, search.prober, search.axis).between_revisions(
                scope, target, session.experiment_on(package, target, options)
            )
        elif revisions:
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
    if scope.good:
        named = [given for given in (first, scope.good, scope.bad, last) if given]
        return [] if all(map(_is_version, named)) else named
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


class _Search(CommitSearch):
    def between_revisions(self, revisions: Sequence[str], scope: Scope, target: Target, experiment: Experiment) -> None:
        if scope.good:
            raise InputError("--good is for --measure.", "For a failure, give --from and --to.")
        repository, package = self.axis.repository, self.axis.package
        ends = list(dict.fromkeys(repository.resolve(revision, package) for revision in revisions))
        if len(ends) < 2:
            raise InputError("--from and --to name the same commit.")
        self.require_order(ends, "Give --from, --bad and --to in that order.")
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
        if found := releases.comparisons:
            result.comparisons = Comparisons(meter=found.meter, ends=found.ends)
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
                ends, plans = [older, newer], [releases.plans[side] for side in versions]
                if found:
                    differ = MeasuredCommitSearch(result, self.prober, self.axis).between_commits(
                        found.meter, releases.experiment, ends, plans, ends
                    )
                else:
                    differ = self._search(releases.experiment, ends, plans)
                if not differ:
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
        for held in environments_to_hold(plans):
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
            self.add(experiment, older, newer, found)
            if not repository.is_ancestor(found[-1].transition.at, newer):
                result.notes.append(
                    f"{short(found[-1].transition.at)} is on the branch of {short(older)} alone. {short(newer)} lacks"
                    " that change, and behaves like their common ancestor."
                )
        result.confidence = CONFIDENCE if result.flaky else None
        return True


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
