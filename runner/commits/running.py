"""`repro run` for a case that lives in a repository."""

from dataclasses import replace
from functools import partial

from repro.registry.case import Case
from repro.registry.errors import Inconclusive
from repro.registry.verdict import Outcome, Verdict
from repro.runner.commits.bisecting import Source, open_commits
from repro.runner.experiment import ProbeOptions
from repro.runner.measure import Sampler
from repro.runner.running import RunResult
from repro.runner.session import Session


def run_commit(
    session: Session,
    case: Case,
    source: Source | None = None,
    revision: str | None = None,
    options: ProbeOptions | None = None,
) -> RunResult:
    """At `revision`, else at the reported commit. Always runs, whatever is stored."""
    assert case.table.repository is not None
    options = replace(options or ProbeOptions(), by_commit=True)
    result = partial(RunResult, case=case.id, variant=options.variant, host=session.backend.host())
    try:
        experiment = replace(session.experiment_on(case.package, case, options), repeated=False)
        axis = open_commits(session, case, case.package, source or Source())
        reported = case.table.repository.reported
        commit = axis.repository.resolve(revision or reported, case.package)
        reading = Sampler(session.prober, axis, experiment, reuse=False).read(commit)
    except Inconclusive as need:
        return result(verdict=Verdict(Outcome.UNAVAILABLE, f"{need.message} {need.remedy}"))
    changed = options.requirements or options.python or options.environment
    as_reported = not (revision or options.variant or options.arguments or changed)
    expected = Outcome(case.table.expect) if as_reported else None
    return result(verdict=reading.verdict, expected=expected, reading=reading, commit=commit)
