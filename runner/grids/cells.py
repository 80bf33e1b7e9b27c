"""Running one cell, in as many environments as it takes to tell the pair's failure from a third package's."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from repro.registry.grids import Pair, Workload
from repro.registry.grids.runs import PairRun
from repro.registry.grids.words import pair_in_words
from repro.registry.verdict import State
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe, Prober
from repro.runner.planning import Plan, Planner, Refused, Request, Resolved


@dataclass(frozen=True)
class CellRunner:
    prober: Prober
    planner: Planner
    workload: Workload
    experiment: Experiment

    def run(self, pair: Pair, own_errors: Collection[str]) -> list[PairRun]:
        """An error among `own_errors` has been the pair's own elsewhere, so no other environment is tried."""
        experiment = replace(self.experiment, recipe=self.workload.recipe(pair[0]), package=self.workload.packages[1])
        label = pair_in_words(self.workload.packages, pair)
        probes: list[Probe] = []
        runs: list[PairRun] = []
        for plan in self._plans(experiment, pair):
            if isinstance(plan, Resolved) and any(plan.environment == run.reading.environment for run in runs):
                continue
            probes.append(Probe(experiment, plan, pair[1]))
            reading = self.prober.read(probes[-1], f"{label}, beside other packages" if runs else label)
            runs.append(PairRun.of(reading, self.workload.packages))
            if _settles(runs, own_errors):
                break
        # Only now, so that an interruption leaves no failure on the grid that another environment would have mended.
        for step, probe in enumerate(probes):
            self.prober.place(probe, step)
        return runs

    def _plans(self, experiment: Experiment, pair: Pair) -> Iterator[Plan]:
        """Beside the packages of the later release's day, then of the earlier's, then those with each other torch."""
        finder, versions = self.planner.releases, dict(zip(self.workload.packages, pair, strict=True))
        recipe = experiment.recipe.holding(versions)
        requests = (
            Request.of_release(finder, package, finder.release(package, version), recipe)
            for package, version in versions.items()
        )
        earlier, later = sorted(requests, key=lambda request: request.cutoff)
        first = self._on_nearest_torch(later)
        yield first
        if isinstance(first, Refused) or first.rung is None:
            yield self.planner.plan(earlier)
            return
        others = (rung.version for rung in reversed(self.planner.rungs(earlier)) if rung)
        for torch in dict.fromkeys([first.rung, *others]):
            yield self.planner.plan(replace(earlier, recipe=recipe.holding({"torch": torch})))

    def _on_nearest_torch(self, request: Request) -> Plan:
        """The rung below a day may be years older, and a failure for that reason costs several more probes."""
        days = {rung.version: rung.cutoff for rung in self.planner.rungs(request) if rung and rung.cutoff}
        nearest = min(days, key=lambda rung: abs(days[rung] - request.cutoff), default=None)
        on_it = next((plan for plan in self.planner.plans(request) if plan.rung in (nearest, None)), None)
        return on_it if isinstance(on_it, Resolved) else self.planner.plan(request)


def _settles(runs: list[PairRun], own_errors: Collection[str]) -> bool:
    *earlier, last = runs
    if last.state in (State.PASS, State.OTHER_ERROR) or last.is_failed_import or last.signature in own_errors:
        return True
    if not (earlier and last.reading.attempts):
        return False
    # All that is left to try is another torch.
    return not last.points_at_torch or any(
        run.signature == last.signature and run.torch != last.torch for run in earlier
    )
