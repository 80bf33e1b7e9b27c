"""Measuring a grid, running only what is missing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from packaging.requirements import Requirement
from packaging.version import Version

from repro.registry.api.library import ApiHistory
from repro.registry.case import Case
from repro.registry.errors import InputError, ReproError
from repro.registry.grids import Grid, Pair, Workload
from repro.registry.grids.judging import Judged, runs_in
from repro.registry.grids.loading import keep_survey, known_records, known_survey, publish_grid
from repro.registry.grids.plane import Cells, Spot
from repro.registry.grids.selection import Selection
from repro.registry.grids.survey import Survey
from repro.registry.grids.surveying import survey_of
from repro.registry.history import history_of
from repro.registry.knowledge import records_for
from repro.registry.records import StoredResults
from repro.registry.util import counted
from repro.registry.verdict import Outcome, stretches
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions, experiment_for
from repro.runner.grids.axes import axis_of
from repro.runner.grids.cells import CellRunner
from repro.runner.measure.estimate import disk_estimate
from repro.runner.search.grid import edge_cells, inner_cells
from repro.runner.session import Session


@dataclass(frozen=True)
class GridRun:
    before: Grid
    """With the same releases, as it was before anything ran."""
    grid: Grid
    probes: int


def measure_grid(
    session: Session,
    workload: Workload,
    requirements: Sequence[str] = (),
    options: ProbeOptions | None = None,
    publish: bool = False,
    pairs: Sequence[Pair] | None = None,
    cases: Collection[Case] = (),
) -> GridRun:
    """`requirements` on the two packages limit the cells. Where they name one pair, or `pairs` are given, just those
    are run, even if they were inferred. Of the `options`, only the limits may be set. The `cases` say where to look.
    """
    options = options or ProbeOptions()
    if session.base or replace(options, timeout=None, memory_bytes=None) != ProbeOptions():
        raise InputError("A grid takes its packages, Python and access from its workload alone.")
    selection, probes_before = Selection.of(requirements, workload), session.prober.probes_run
    survey = _survey(session, workload, selection)
    experiment = replace(experiment_for(workload.target, options, session.backend), side_by_side=workload.is_declared)
    walk = _Walk(session, CellRunner(session.prober, session.planner, workload, experiment), survey)
    before = walk.judged.grid()
    wanted = selection.pairs(before)
    if pairs is not None or selection.is_one_pair:
        named = wanted if pairs is None else pairs
        walk.run([pair for pair in named if session.settings.fresh or not before.cells[pair].was_decided_by_a_run])
    else:
        if session.settings.fresh:
            walk.forget(wanted)
        walk.settle(wanted, list(_suspect_pairs(before, cases, session.store)))
    if publish:
        publish_grid(workload, session.store)
    return GridRun(before, walk.judged.grid(), session.prober.probes_run - probes_before)


def measure_grids(
    session: Session,
    workloads: Sequence[Workload],
    options: ProbeOptions | None = None,
    publish: bool = False,
    cases: Collection[Case] = (),
) -> tuple[list[GridRun], dict[str, ReproError]]:
    """An error ends only the grid that met it, which is then not published. It is returned by the workload's id."""
    runs, errors = [], {}
    for workload in workloads:
        try:
            runs.append(measure_grid(session, workload, (), options, publish, cases=cases))
        except ReproError as error:
            errors[workload.id] = error
    return runs, errors


def _survey(session: Session, workload: Workload, selection: Selection) -> Survey:
    known = known_survey(workload, session.store)
    releases = {
        package: axis_of(
            session.releases,
            selection.requirements.get(package, Requirement(package)),
            workload.table.since,
            known.releases[package] if known else (),
        )
        for package in workload.packages
    }
    survey = survey_of(workload, releases, ApiHistory.locate(session.home))
    keep_survey(workload, survey, session.store)
    return survey


class _Walk:
    def __init__(self, session: Session, runner: CellRunner, survey: Survey) -> None:
        self._session, self._runner, self._survey = session, runner, survey
        self._workload, self._device = runner.workload, session.prober.host.device
        self._width = session.prober.width(runner.experiment)
        self._runs = runs_in(known_records(self._workload, session.store), self._workload, survey, self._device)
        self.judged = Judged(self._workload, survey, self._runs, self._device)

    def settle(self, pairs: Iterable[Pair], suspects: Sequence[Sequence[Pair]]) -> None:
        """Each group of `suspects` gets a run, unless it has one."""
        wanted, doubted = self.judged.cells(pairs), list(map(self.judged.cells, suspects))
        if next(self._telling(wanted, doubted), None):
            self._announce(wanted)
        while spots := list(dict.fromkeys(islice(self._telling(wanted, doubted), self._width))):
            self.run(list(map(self.judged.pair, spots)))

    def run(self, pairs: Sequence[Pair]) -> None:
        own_errors = self.judged.own_errors
        self._runs |= self._session.prober.in_parallel(
            lambda pair: self._runner.run(pair, own_errors), pairs, self._width
        )
        self.judged = Judged(self._workload, self._survey, self._runs, self._device)

    def forget(self, pairs: Collection[Pair]) -> None:
        self._runs = {pair: runs for pair, runs in self._runs.items() if pair not in pairs}
        self.judged = Judged(self._workload, self._survey, self._runs, self._device)

    def _telling(self, wanted: Cells, suspects: Sequence[Cells]) -> Iterator[Spot]:
        known = self.judged.inference
        # A region that was read is tried where it is likeliest to be wrong, which also gives its real error.
        for region in filter(None, (cells & wanted for cells in self.judged.never_run)):
            yield min(known.plane.spots(region), key=self._days_apart)
        ran = self.judged.cells(self._runs)
        for region in filter(None, (cells & known.passing & wanted for cells in suspects if not cells & ran)):
            yield max(known.plane.spots(region), key=self._days_apart)
        if known.unknown & wanted:
            yield from edge_cells(known, wanted, self._days_apart)
        else:
            yield from inner_cells(known, wanted, self._days_apart, self._majors())

    def _majors(self) -> list[Cells]:
        majors: dict[int, Cells] = defaultdict(int)
        for column, release in enumerate(self._survey.releases[self._workload.packages[1]]):
            majors[Version(release.version).major] |= self.judged.plane.in_columns(column)
        return list(majors.values())

    def _days_apart(self, spot: Spot) -> float:
        axes = (self._survey.releases[package] for package in self._workload.packages)
        first, second = (axis[place].uploaded for axis, place in zip(axes, spot, strict=True))
        return abs((first - second).days) if first and second else 0

    def _announce(self, wanted: Cells) -> None:
        session, known = self._session, self.judged.inference
        spots = list(known.plane.spots(wanted & (known.unknown | known.passing)))
        lines = {*(("row", row) for row, _ in spots), *(("column", column) for _, column in spots)}
        columns = self._survey.releases[self._workload.packages[1]]
        work = [(replace(self._runner.experiment, package=self._workload.packages[1]), [columns[c] for _, c in spots])]
        unknown, disk = (wanted & known.unknown).bit_count(), disk_estimate(session.planner, session.home.cache, work)
        plan = f"{counted(unknown, 'cell')} unknown, and about {counted(min(len(spots), len(lines)), 'pair')} to run."
        session.observer(Remark(f"{self._workload.id}: {plan} {disk}"))


def _suspect_pairs(grid: Grid, cases: Iterable[Case], store: StoredResults) -> Iterator[list[Pair]]:
    """For each stretch that a case affects, where it is about one package and holds the other."""
    for case in (case for case in cases if case.package in grid.packages):
        other = grid.other(case.package)
        if held := grid.stand_in(other, case.recipe().held.get(other)):
            states = history_of(case, records_for(case, store), device=grid.device).states
            for stretch in (stretch for stretch in stretches(states) if stretch.outcome is Outcome.BUG):
                affected = (version for version in grid.versions(case.package) if version in stretch.states)
                yield [grid.pair({case.package: version, other: held}) for version in affected]
