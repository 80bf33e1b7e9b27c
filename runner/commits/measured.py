"""A search of commits for a change in output, time or memory."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from repro.registry.case import Target
from repro.registry.errors import Inconclusive, InputError
from repro.runner.bisecting import Scope
from repro.runner.commits.result import CommitSearch, environments_to_hold
from repro.runner.commits.steps import CommitSteps
from repro.runner.comparing import Comparisons, Meter, meter_for, required_at
from repro.runner.experiment import Experiment
from repro.runner.measure import Sampler
from repro.runner.planning import Resolved


class MeasuredCommitSearch(CommitSearch):
    def between_revisions(self, scope: Scope, target: Target, experiment: Experiment) -> None:
        repository, package = self.axis.repository, self.axis.package
        if not (scope.good and scope.bad and experiment.measured):
            raise InputError("--measure needs two revisions to compare.", "Name them with --good and --bad.")
        good, bad = (repository.resolve(revision, package) for revision in (scope.good, scope.bad))
        if good == bad:
            raise InputError("--good and --bad name the same commit.")
        first, last = ([repository.resolve(given, package)] if given else [] for given in (scope.first, scope.last))
        ends = list(
            dict.fromkeys([*first, *((bad, good) if repository.is_ancestor(bad, good) else (good, bad)), *last])
        )
        self.require_order(ends, "Give a --from before --good and --bad, and a --to after them.")
        meter = meter_for(self.prober, experiment.measured)
        own = Sampler(self.prober, self.axis, meter.plain(experiment))
        whole = meter.calibrate(required_at(own, good, target), required_at(own, bad, target))
        self.result.comparisons = Comparisons(meter=meter, ends=whole.contrast)
        if not self.between_commits(meter, experiment, ends, [own.plan(bad), own.plan(good)], (good, bad)):
            raise Inconclusive(
                "With the same dependencies both commits behave alike, so a dependency is the likely cause.",
                "`repro culprit --measure` finds it.",
            )
        if not self.result.boundaries:
            raise Inconclusive(
                "The ends differ, but no single commit was seen to change it.", "Try a lower --tolerance."
            )

    def between_commits(
        self,
        meter: Meter,
        experiment: Experiment,
        ends: Sequence[str],
        plans: Sequence[Resolved],
        differing: Sequence[str],
    ) -> bool:
        """False if the two commits in `differing` do so in none of the environments of `plans`."""
        found = self.result.comparisons
        assert found is not None
        for held in environments_to_hold(plans):
            steps = CommitSteps(meter, replace(self.axis, held=held), experiment)
            if steps.differ(*differing):
                for older, newer in pairwise(ends):
                    changes = steps.between(older, newer, found, self.result.notes)
                    self.add(experiment, older, newer, changes)
                self.result.readings |= steps.readings
                return True
        return False
