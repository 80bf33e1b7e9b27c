"""From a workload's results and its survey to a grid. Measured beats read, and read beats inferred."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from repro.registry.grids.grid import FailingRegion, Grid, GridCell, Pair
from repro.registry.grids.inference import ErrorBox, Inference
from repro.registry.grids.plane import Cells, Plane, Spot
from repro.registry.grids.runs import PairRun, deciding_run, own_errors
from repro.registry.grids.survey import MissingName, Survey
from repro.registry.grids.workload import Workload
from repro.registry.history.readings import Readings, Series
from repro.registry.model import Device
from repro.registry.records import Records
from repro.registry.verdict import State

Runs = Mapping[Pair, Sequence[PairRun]]
"""For each cell that was run, its environments in the order in which they were tried."""


def runs_in(records: Records, workload: Workload, survey: Survey, device: Device) -> dict[Pair, list[PairRun]]:
    readings = Readings(records, ())
    rows, columns = ([release.version for release in survey.releases[package]] for package in workload.packages)
    return {
        (row, column): [PairRun.of(reading, workload.packages) for reading in steps]
        for row in rows
        for column, steps in readings.steps(Series.asking(workload.question(row), device)).items()
        if steps and column in columns
    }


class Judged:
    """All that is known of a grid at one moment, as the search and the reader both need it."""

    def __init__(self, workload: Workload, survey: Survey, runs: Runs, device: Device) -> None:
        self._workload, self._survey, self._runs, self._device = workload, survey, runs, device
        self._axes = [[release.version for release in survey.releases[package]] for package in workload.packages]
        self._places = [{version: place for place, version in enumerate(axis)} for axis in self._axes]
        self.plane = Plane(*map(len, self._axes))
        self.own_errors = own_errors(runs.values())
        self._measured = {self.spot(pair): deciding_run(tried, self.own_errors) for pair, tried in runs.items()}
        self._passes = {spot for spot, run in self._measured.items() if run.state is State.PASS}
        self._refused = {spot: why for pair, why in survey.refusals() for spot in self._spots([pair])}
        self._missing = dict(self._missing_names())

    def spot(self, pair: Pair) -> Spot:
        return self._places[0][pair[0]], self._places[1][pair[1]]

    def pair(self, spot: Spot) -> Pair:
        return self._axes[0][spot[0]], self._axes[1][spot[1]]

    def cells(self, pairs: Iterable[Pair]) -> Cells:
        return self.plane.cells(map(self.spot, pairs))

    @cached_property
    def inference(self) -> Inference:
        read = {spot for spots in self._missing.values() for spot in spots}
        # Where reading has drawn the region, a failure inside it raises no doubt of the cells outside.
        errors = {
            spot: (run.state, run.signature)
            for spot, run in self._measured.items()
            if spot not in self._passes and not (spot in read and run.state.affected)
        }
        return Inference(self.plane, self._passes, errors, self.plane.cells([*read, *self._refused]))

    @property
    def never_run(self) -> list[Cells]:
        """The regions that were read, and that no run has borne out."""
        return [self.plane.cells(spots) for spots in self._missing.values() if self._measured.keys().isdisjoint(spots)]

    def grid(self) -> Grid:
        known, plane = self.inference, self.plane
        cells = dict.fromkeys(plane.spots(plane.whole), GridCell())
        cells |= dict.fromkeys(plane.spots(known.passing), GridCell(State.INFERRED_PASS, "inferred"))
        cells |= {spot: GridCell(State.UNAVAILABLE, "declared", why) for spot, why in self._refused.items()}
        inferred: dict[ErrorBox, list[Spot]] = {box: [] for box in known.boxes}
        for spot in plane.spots(known.failing):
            inferred[known.box_of(spot)].append(spot)
        regions = []
        for box, spots in inferred.items():
            run = self._measured[box.measured[-1]]
            state = State.INFERRED_BUG if run.state.affected else run.state
            cells |= dict.fromkeys(spots, GridCell(state, "inferred", run.error))
            if spots or run.reading.attempts:  # Pairs that the resolver refused make no failing region.
                regions.append(self._region(run, [*box.measured, *spots]))
        for missing, spots in self._missing.items():
            said = f"{missing.package} imports {missing.name}, which is not there"
            cells |= dict.fromkeys(spots, GridCell(State.INFERRED_BUG, "read", said))
            runs = [there for spot in spots if (there := self._measured.get(spot)) and there.state.affected]
            # Another error may come before the import is reached.
            if seen := min(runs, key=lambda run: missing.name.rpartition(".")[2] not in run.error, default=None):
                regions.append(replace(self._region(seen, spots), missing_name=missing.name))
            else:
                regions.append(FailingRegion(said, True, tuple(map(self.pair, spots)), 0, missing.name))
        cells |= {spot: self._measured_cell(spot) for spot in self._measured}
        regions.sort(key=lambda region: -len(region.pairs))
        by_pair = {self.pair(spot): cell for spot, cell in cells.items()}
        return Grid(self._workload, self._device, self._survey.releases, by_pair, regions)

    def _measured_cell(self, spot: Spot) -> GridCell:
        run, first = self._measured[spot], self._runs[self.pair(spot)][0]
        if not run.reading.attempts:
            return GridCell(run.state, "declared", run.error)
        first_error = first.error if run.state is State.PASS and first.reading.attempts else ""
        finished = run.reading.attempts[0].finished
        return GridCell(run.state, "measured", run.error, run.reading.environment, finished, first_error)

    def _region(self, run: PairRun, spots: Sequence[Spot]) -> FailingRegion:
        pairs, measured = tuple(map(self.pair, sorted(spots))), len(self._measured.keys() & spots)
        return FailingRegion(run.error, run.state.affected, pairs, measured, raised=run.raised)

    def _missing_names(self) -> Iterator[tuple[MissingName, list[Spot]]]:
        """Each with its own cells. One pass among them shows that the reading was wrong, and drops the name."""
        taken = set(self._refused)
        for missing in self._survey.missing_in_stretches():
            spots = set(self._spots(self._survey.pairs_missing(missing)))
            if spots - taken and spots.isdisjoint(self._passes):
                yield missing, sorted(spots - taken)
                taken |= spots

    def _spots(self, pairs: Iterable[Mapping[str, str]]) -> Iterator[Spot]:
        first, second = self._workload.packages
        rows, columns = self._places
        return ((rows[p[first]], columns[p[second]]) for p in pairs if p[first] in rows and p[second] in columns)
