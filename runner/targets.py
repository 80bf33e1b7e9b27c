"""Running or bisecting several targets, each by release or by commit as it requires."""

from collections.abc import Iterator, Sequence
from functools import partial

from repro.registry.case import Case, Target
from repro.registry.conclusions import publish_conclusion
from repro.registry.errors import InputError
from repro.runner.bisecting import Bisection, Scope, bisect
from repro.runner.commits.bisecting import CommitBisection, Source, bisect_commits, repository_table
from repro.runner.commits.running import run_commit
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions
from repro.runner.measure import for_each_failing_test
from repro.runner.running import RunResult, run
from repro.runner.session import Session


def run_targets(
    session: Session, targets: Sequence[Target], source: Source, revision: str | None, options: ProbeOptions
) -> Iterator[RunResult]:
    by_commit = [target for target in targets if isinstance(target, Case) and target.table.repository]
    if (source.repository or revision) and not by_commit:
        raise InputError(
            "--repo and --at are for a case that names a repository.",
            "To run another script on a commit, use --with git+ADDRESS@REVISION.",
        )
    for target in targets:
        if isinstance(target, Case) and target in by_commit:
            yield run_commit(session, target, source, revision, options)
        else:
            yield run(session, target, options)


def bisect_targets(
    session: Session,
    targets: Sequence[Target],
    scope: Scope,
    source: Source,
    options: ProbeOptions,
    commits: bool = False,
    publish: bool = False,
) -> Iterator[tuple[Target, Bisection | CommitBisection]]:
    """`commits` asks for a search of commits. `publish` writes the commits that are found beside each case."""
    if publish and session.base:
        raise InputError("What is found over a base is not a case's plain question to publish.")
    all_by_commit = commits or source.repository
    by_release = [target for target in targets if not (all_by_commit or repository_table(target, scope.package))]
    if (publish or source.subdirectory) and by_release:
        raise InputError("--publish and --subdirectory go with --commits.", "`repro matrix` publishes releases.")
    for target in targets:
        if target in by_release:
            search = partial(bisect, session, scope=scope, options=options)
            yield from ((target, found) for found in for_each_failing_test(search, target, session.observer))
            continue
        search_commits = partial(bisect_commits, session, scope=scope, source=source, options=options)
        for result in for_each_failing_test(search_commits, target, session.observer):
            yield target, result
            if publish and isinstance(target, Case):
                for boundary in result.boundaries:
                    session.observer(Remark(f"Published in {publish_conclusion(target, boundary)}"))
