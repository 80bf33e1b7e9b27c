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
from repro.registry.verdict import Outcome, Verdict
from repro.runner.events import Remark, StepsLeft
from repro.runner.experiment import ProbeOptions
from repro.runner.matrix.hosts import why_withheld
from repro.runner.matrix.rows import Coverage, Row, Rows
from repro.runner.measure import Prober, Sampler
from repro.runner.measure.estimate import disk_estimate
from repro.runner.session import Session


@dataclass(frozen=True)
class Cell:
    case: str
    variant: str | None
    package: str
    release: str
    verdict: Verdict
    previous: Outcome | None
    """What was measured or inferred there before or, for a release newer than all of those, at the one before it."""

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
    result, host, probes_before = Matrix(), session.prober.host, session.prober.probes_run
    rows = Rows(session.planner, session.store, session.backend, coverage or Coverage(), options or ProbeOptions())
    measurer = _Measurer(result, session.prober, session.settings.fresh, keep_going)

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
    fresh: bool
    keep_going: bool

    def still_to_run(self, case: Case, rows_of: Callable[[Case], list[Row]]) -> Iterator[Row]:
        if case.id in self.result.skipped or case.id in self.result.withheld:
            return
        try:
            for row in rows_of(case):
                missing = [release for release in row.releases if self.fresh or not row.has_settled(release)]
                self.result.already_known += len(row.releases) - len(missing)
                if missing:
                    yield replace(row, releases=missing)
        except Inconclusive as need:
            self.result.skipped[case.id] = need.message
        except ReproError as error:
            self._give_up(case, error)

    def measure(self, rows: list[Row]) -> None:
        samplers = {row: Sampler(self.prober, row.axis, row.experiment) for row in rows}

        def read(work: tuple[Row, str]) -> None:
            row, version = work
            try:
                if row.history.case.id not in self.result.withheld:
                    samplers[row].read(version)
            except ReproError as error:
                self._give_up(row.history.case, error)

        # Release by release, so that cases with one environment use it while it is built and its bytecode warm.
        work = [(row, release.version) for row in rows for release in row.releases]
        work.sort(key=lambda item: (item[0].history.case.package, Version(item[1])))
        for done, _ in enumerate(self.prober.in_parallel(read, work, samplers[rows[0]].width), 1):
            self.prober.observer(StepsLeft(len(work) - done))
        for row, sampler in samplers.items():
            cells = _cells(row.history, sampler.verdicts, self.fresh)
            self.result.already_known += len(sampler.readings) - len(cells)
            self.result.cells += cells

    def _give_up(self, case: Case, error: ReproError) -> None:
        if not self.keep_going:
            raise error
        self.result.withheld.setdefault(case.id, error)


def _cells(history: History, verdicts: dict[str, Verdict], fresh: bool) -> list[Cell]:
    """Without those that were only asked again, and gave the same answer."""
    cells = []
    newest = max((known for known in history.measured if not Version(known).is_prerelease), key=Version, default=None)
    latest = history.outcome(newest) if newest else None
    for version in sorted(verdicts, key=Version):
        verdict, known, previous = verdicts[version], history.measured.get(version), history.outcome(version)
        if newest and Version(version) >= Version(newest):
            previous, latest = previous if known else latest, verdict.outcome
        if fresh or known is None or known.reported_only or previous is not verdict.outcome:
            cells.append(Cell(history.case.id, history.variant, history.case.package, version, verdict, previous))
    return cells
