"""`repro matrix`: cases and their workarounds across releases, running only what is missing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from packaging.version import Version

from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.errors import Inconclusive, InputError, ReproError
from repro.registry.history import History, histories_of, history_of
from repro.registry.knowledge import records_for
from repro.registry.model.release import Release
from repro.registry.published import publish, stale_published
from repro.registry.util.words import counted
from repro.registry.verdict import Outcome, Verdict
from repro.runner.events import Remark, StepsLeft
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for, require_releases
from repro.runner.index.ranges import releases_in_range
from repro.runner.matrix.hosts import controls_needed, doubt_of
from repro.runner.matrix.sample import Sample, is_settled, sampled
from repro.runner.measure.estimate import disk_estimate
from repro.runner.measure.prober import Reading
from repro.runner.measure.releases import measure_release
from repro.runner.session import Session


@dataclass(frozen=True, kw_only=True)
class Coverage:
    sample: Sample = "all"
    """minors: the last patch of each minor version. live: those of them known to have the bug. new: releases newer than
    any that was measured, and back-ports, once their day is over. Each includes the newest release."""
    first: str | None = None
    last: str | None = None
    variants: Literal["all", "workarounds", "none"] = "workarounds"
    prereleases: bool = False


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


@dataclass(frozen=True)
class _Row:
    experiment: Experiment
    history: History
    missing: list[Release]


def matrix(
    session: Session,
    cases: Sequence[Case],
    coverage: Coverage | None = None,
    options: ProbeOptions | None = None,
    keep_going: bool = False,
) -> Matrix:
    """With `keep_going`, an error ends only the case that met it, and is returned in `withheld`."""
    run = _Measurement(session, coverage or Coverage(), options or ProbeOptions(), keep_going)
    result, probes_before = run.result, session.prober.probes_run
    # Cases first: a workaround is worth running only where the bug is.
    for rows_of in (run.case_rows, run.control_rows, run.variant_rows):
        run.measure([row for case in cases for row in run.planned(case, rows_of) if row.missing])
    result.cells.sort(key=lambda cell: (cell.case, cell.variant or "", Version(cell.release)))
    result.probes = session.prober.probes_run - probes_before
    host = session.backend.host()
    for case in cases:
        histories = histories_of(case, records_for(case, session.store))
        result.histories += [each for each in histories.values() if each.measured and each.device == host.device]
        plain = histories.get((None, host.device))
        if plain and case.id not in result.withheld and (doubt := doubt_of(plain, host)):
            result.withheld[case.id] = Inconclusive(doubt, "Bisect it here with --fresh, or make its check sturdier.")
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
        publish(case, session.store.records(case.script.digest))


class _Measurement:
    def __init__(self, session: Session, coverage: Coverage, options: ProbeOptions, keep_going: bool) -> None:
        self.result = Matrix()
        self._session = session
        self._coverage = coverage
        self._options = options
        self._keep_going = keep_going

    def planned(self, case: Case, rows_of: Callable[[Case], list[_Row]]) -> list[_Row]:
        if case.id in self.result.skipped or case.id in self.result.withheld:
            return []
        try:
            return rows_of(case)
        except Inconclusive as need:
            self.result.skipped[case.id] = need.message
        except ReproError as error:
            self._give_up(case, error)
        return []

    def case_rows(self, case: Case) -> list[_Row]:
        require_releases(case)
        # Publishing would replace its whole history with the newest release alone.
        if self._coverage.sample == "new" and (stale := stale_published(case)):
            raise InputError(f"{case.id}: {stale[0]}.", "Bisect it again, and publish with --sample live.")
        releases, experiment, plain = self._releases(case), self._experiment(case), self._history(case)
        return [self._row(experiment, plain, sampled(releases, self._coverage.sample, plain, plain))]

    def control_rows(self, case: Case) -> list[_Row]:
        plain = self._history(case)
        versions = controls_needed(plain, self._session.backend.host())
        releases = [self._session.releases.release(case.package, version) for version in dict.fromkeys(versions)]
        return [_Row(self._experiment(case), plain, releases)]

    def variant_rows(self, case: Case) -> list[_Row]:
        variants = {"all": case.variants, "workarounds": case.table.workarounds, "none": {}}[self._coverage.variants]
        if not variants:
            return []
        records, device = records_for(case, self._session.store), self._session.backend.host().device
        releases, plain = self._releases(case), history_of(case, records, None, device)
        just_run = {cell.release for cell in self.result.cells if cell.case == case.id}
        rows = []
        for variant in variants:
            history = history_of(case, records, variant, device)
            versions = just_run | {each.version for each in sampled(releases, self._coverage.sample, history, plain)}
            wanted = [each for each in releases if each.version in versions]
            if variant in case.table.workarounds:
                wanted = [release for release in wanted if plain.outcome(release.version) is Outcome.BUG]
            rows.append(self._row(self._experiment(case, variant), history, wanted))
        return rows

    def measure(self, rows: list[_Row]) -> None:
        if not rows:
            return
        session = self._session
        # Release by release, so that cases with one environment use it while it is built and its bytecode warm.
        work = [(row, release) for row in rows for release in row.missing]
        work.sort(key=lambda item: (item[0].history.case.package, Version(item[1].version)))
        estimate = disk_estimate(session, [(row.experiment, row.missing) for row in rows])
        session.observer(
            Remark(f"{counted(len(work), 'result')} to measure, in {counted(len(rows), 'row')}. {estimate}")
        )
        verdicts: dict[int, dict[str, Verdict]] = {id(row): {} for row in rows}
        width = session.prober.width(rows[0].experiment)
        for done, ((row, release), reading) in enumerate(session.prober.each(width, self._read, work), 1):
            session.observer(StepsLeft(len(work) - done))
            if reading:
                verdicts[id(row)][release.version] = reading.verdict
        for row in rows:
            cells = _cells(row.history, verdicts[id(row)], session.settings.fresh)
            self.result.already_known += len(verdicts[id(row)]) - len(cells)
            self.result.cells += cells

    def _read(self, item: tuple[_Row, Release]) -> Reading | None:
        row, release = item
        try:
            if row.history.case.id not in self.result.withheld:
                return measure_release(self._session, row.experiment, release)
        except ReproError as error:
            self._give_up(row.history.case, error)
        return None

    def _give_up(self, case: Case, error: ReproError) -> None:
        if not self._keep_going:
            raise error
        self.result.withheld.setdefault(case.id, error)

    def _row(self, experiment: Experiment, history: History, wanted: list[Release]) -> _Row:
        missing = [release for release in wanted if self._session.settings.fresh or not is_settled(history, release)]
        self.result.already_known += len(wanted) - len(missing)
        return _Row(experiment, history, missing)

    def _releases(self, case: Case) -> list[Release]:
        asked = self._coverage
        finder = self._session.releases
        return releases_in_range(finder, case.package, case.table.range, asked.first, asked.last, asked.prereleases)

    def _experiment(self, case: Case, variant: str | None = None) -> Experiment:
        return experiment_for(case, replace(self._options, variant=variant), self._session.backend)

    def _history(self, case: Case) -> History:
        return history_of(case, records_for(case, self._session.store), None, self._session.backend.host().device)


def _cells(history: History, verdicts: dict[str, Verdict], fresh: bool) -> list[Cell]:
    """Without those that were only asked again, and gave the same answer."""
    cells = []
    newest = max((each for each in history.measured if not Version(each).is_prerelease), key=Version, default=None)
    latest = history.outcome(newest) if newest else None
    for version in sorted(verdicts, key=Version):
        verdict, known, previous = verdicts[version], history.measured.get(version), history.outcome(version)
        if newest and Version(version) >= Version(newest):
            previous, latest = previous if known else latest, verdict.outcome
        if fresh or known is None or known.reported_only or previous is not verdict.outcome:
            cells.append(Cell(history.case.id, history.variant, history.case.package, version, verdict, previous))
    return cells
