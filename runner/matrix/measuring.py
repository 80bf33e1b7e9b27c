"""Measuring a matrix, running only what is missing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from repro.registry import published
from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.errors import Inconclusive, InputError, ReproError
from repro.registry.history import History
from repro.registry.knowledge import known_histories
from repro.registry.util import counted
from repro.registry.verdict import Outcome, Reading, Verdict
from repro.runner.events import Remark, StepsLeft
from repro.runner.experiment import ProbeOptions
from repro.runner.matrix.confirming import to_confirm
from repro.runner.matrix.hosts import why_withheld
from repro.runner.matrix.lanes import Lanes
from repro.runner.matrix.rows import Coverage, Row, Rows
from repro.runner.measure import Prober, ReleaseAxis, Sampler
from repro.runner.measure.estimate import disk_estimate
from repro.runner.planning import Planner
from repro.runner.session import Session, Settings

_FEWEST_FORKED = 4
"""In a shorter row, most forks would have to be confirmed anyway."""


@dataclass(frozen=True)
class Cell:
    case: str
    variant: str | None
    package: str
    release: str
    verdict: Verdict
    previous: Outcome | None
    """What was measured or inferred there before or, for a release newer than all of those, at the one before it."""
    forked: bool = False

    @property
    def changed(self) -> bool:
        return self.previous is not None and self.previous is not self.verdict.outcome


@dataclass
class Matrix:
    cells: list[Cell] = field(default_factory=list)
    """Those that had no result before."""
    already_known: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """Cases that this host cannot run, and why."""
    probes: int = 0
    histories: list[History] = field(default_factory=list)
    """All that is now known of each case and variant."""
    withheld: dict[str, ReproError] = field(default_factory=dict)
    """Cases whose results are unfinished or in doubt, and so not fit to publish."""


def matrix(
    session: Session,
    cases: Sequence[Case],
    coverage: Coverage | None = None,
    options: ProbeOptions | None = None,
    keep_going: bool = False,
    publish: bool = False,
) -> Matrix:
    """With `keep_going`, an error ends only the case that met it, and is returned in `withheld`.

    With `publish`, the cases that are not withheld are published.
    """
    if (python := options.python if options else None) or session.base:
        if publish:
            raise InputError("Results over a base, or on a chosen Python, are not a case's plain question to publish.")
        cases = [replace(case, dependencies=case.dependencies.on_python(python), base=session.base) for case in cases]
    result, host, probes_before = Matrix(), session.prober.host, session.prober.probes_run
    rows = Rows(session.planner, session.store, session.backend, coverage or Coverage(), options or ProbeOptions())
    measurer = _Measurer(result, session.prober, session.planner, session.settings, keep_going)

    def variant_rows(case: Case) -> list[Row]:
        return rows.of_variants(case, {cell.release for cell in result.cells if cell.case == case.id})

    # Cases first: a workaround is worth running only where the bug is.
    for rows_of in (rows.of_case, rows.of_controls, variant_rows):
        if work := [row for case in cases for row in measurer.still_to_run(case, rows_of)]:
            disk = disk_estimate(session.planner, session.home.cache, [(row.experiment, row.releases) for row in work])
            session.observer(Remark(f"{counted(sum(len(row.releases) for row in work), 'result')} to measure. {disk}"))
            measurer.measure(work)
    result.cells.sort(key=lambda cell: (cell.case, cell.variant or "", Version(cell.release)))
    result.probes = session.prober.probes_run - probes_before
    for case in cases:
        histories = known_histories(case, session.store)
        result.histories += [known for known in histories.values() if known.measured and known.device == host.device]
        plain = histories.get((None, host.device))
        if plain and case.id not in result.withheld and (doubt := why_withheld(plain, host)):
            result.withheld[case.id] = Inconclusive(doubt, "Bisect it here with --fresh, or make its check sturdier.")
    if publish:
        publish_results(session, [case for case in cases if case.id not in result.withheld])
    return result


def select_cases(catalog: Catalog, names: Sequence[str], package: str | None, coverage: Coverage) -> list[Case]:
    cases = [catalog.case_or_file(name) for name in names] or list(catalog.cases.values())
    if package:
        cases = Catalog({case.id: case for case in cases}, {}).about(package)
    if (coverage.first or coverage.last) and len({case.package for case in cases}) > 1:
        raise InputError("--from and --to need cases that are about one package.", "Choose it with --pkg.")
    return cases


def publish_results(session: Session, cases: Sequence[Case]) -> None:
    for case in cases:
        published.publish(case, session.store.records(case.script.digest))


@dataclass(frozen=True)
class _Measurer:
    result: Matrix
    prober: Prober
    planner: Planner
    settings: Settings
    keep_going: bool

    def still_to_run(self, case: Case, rows_of: Callable[[Case], list[Row]]) -> Iterator[Row]:
        if case.id in self.result.skipped or case.id in self.result.withheld:
            return
        try:
            for row in rows_of(case):
                fresh, forks = self.settings.fresh, self.prober.can_fork(row.experiment)
                missing = [release for release in row.releases if fresh or not row.has_settled(release, forks)]
                self.result.already_known += len(row.releases) - len(missing)
                if missing:
                    yield replace(row, releases=missing)
        except Inconclusive as need:
            self.result.skipped[case.id] = need.message
        except ReproError as error:
            self._give_up(case, error)

    def measure(self, rows: list[Row]) -> None:
        readings = self._read({row: [release.version for release in row.releases] for row in rows}, forking=True)
        confirmed = self._read({row: to_confirm(row.history, readings[row]) for row in rows})
        misled = [row for row in rows if self._was_misled(row, readings[row], confirmed[row])]
        for row in rows:
            readings[row] |= confirmed[row]
        forks = {row: {**row.history.measured, **readings[row]} for row in misled}
        redone = self._read(
            {row: [version for version in found if found[version].forked] for row, found in forks.items()}
        )
        for row in rows:
            cells = _cells(row.history, readings[row] | redone.get(row, {}), self.settings.fresh)
            asked = readings[row].keys() & {release.version for release in row.releases}
            self.result.already_known += len(asked - {cell.release for cell in cells})
            self.result.cells += cells

    def _read(self, wanted: dict[Row, list[str]], forking: bool = False) -> dict[Row, dict[str, Reading]]:
        samplers = {row: self._sampler(row, forking) for row in wanted}
        # Release by release, so that cases with one environment use it while it is built and its packages imported.
        work = [(row, version) for row, versions in wanted.items() for version in versions]
        work.sort(key=lambda item: (item[0].history.case.package, Version(item[1])))
        lanes = Lanes(work)

        def read_next(_: object) -> None:
            row, version = lanes.take()
            try:
                if row.history.case.id not in self.result.withheld:
                    samplers[row].read(version)
            except ReproError as error:
                self._give_up(row.history.case, error)

        width = samplers[work[0][0]].width if work else 1
        for done, _ in enumerate(self.prober.in_parallel(read_next, work, width), 1):
            self.prober.observer(StepsLeft(len(work) - done))
        return {row: sampler.readings for row, sampler in samplers.items()}

    def _sampler(self, row: Row, forking: bool) -> Sampler[str]:
        is_worth_it = forking and not row.is_control and len(row.releases) >= _FEWEST_FORKED
        experiment = replace(row.experiment, forking=is_worth_it and self.prober.can_fork(row.experiment))
        releases = {release.version: release for release in (*row.history.releases, *row.releases)}
        return Sampler(
            self.prober, ReleaseAxis(self.planner, row.history.case.package, [*releases.values()]), experiment
        )

    def _was_misled(self, row: Row, forked: dict[str, Reading], plain: dict[str, Reading]) -> bool:
        claimed = {**row.history.measured, **forked}
        wrong = [version for version in plain if plain[version].verdict.kind != claimed[version].verdict.kind]
        if wrong:
            where = f"{row.experiment.name} at {row.history.case.package} {wrong[0]}"
            self.prober.observer(Remark(f"A fork and a plain run of {where} disagree, so all of it runs plain.", True))
        return bool(wrong)

    def _give_up(self, case: Case, error: ReproError) -> None:
        if not self.keep_going:
            raise error
        self.result.withheld.setdefault(case.id, error)


def _cells(history: History, readings: dict[str, Reading], fresh: bool) -> list[Cell]:
    """Without those that were only asked again, and gave the same answer."""
    cells = []
    newest = max((known for known in history.measured if not Version(known).is_prerelease), key=Version, default=None)
    latest = history.outcome(newest) if newest else None
    for version in sorted(readings, key=Version):
        reading, known, previous = readings[version], history.measured.get(version), history.outcome(version)
        verdict = reading.verdict
        if verdict.outcome is not Outcome.UNAVAILABLE and reading.left_gpu_idle:
            verdict = Verdict(Outcome.UNAVAILABLE, f"it ended without using the GPU: {verdict.detail}")
        if newest and Version(version) >= Version(newest):
            previous, latest = previous if known else latest, verdict.outcome
        if fresh or known is None or known.reported_only or previous is not verdict.outcome:
            case = history.case
            cells.append(Cell(case.id, history.variant, case.package, version, verdict, previous, reading.forked))
    return cells
