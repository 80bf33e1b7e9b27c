"""Connects the pure search to real probes."""

from collections.abc import Mapping, Sequence

from repro.registry.model.release import Release
from repro.registry.verdict import Verdict
from repro.registry.verdict.transitions import Transition, find_transitions
from repro.runner.events import BoundarySeen, StepsLeft
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Reading
from repro.runner.measure.releases import label_of, measure_release, placed_releases
from repro.runner.session import Session


class ReleaseSampler:
    def __init__(self, session: Session, experiment: Experiment, releases: Sequence[Release]) -> None:
        self.experiment = experiment
        self.readings: dict[str, Reading] = {}
        self._session = session
        self._releases = {release.version: release for release in releases}
        self._announced: set[Transition] = set()

    @property
    def versions(self) -> list[str]:
        return list(self._releases)

    @property
    def seen(self) -> dict[str, Sequence[Verdict]]:
        return {version: reading.verdicts for version, reading in self.readings.items()}

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {version: reading.verdict for version, reading in self.readings.items()}

    def recall(self) -> None:
        """Takes in everything stored, so that a search resumes, and never infers against a known result."""
        for version in placed_releases(self._session, self.experiment) & self._releases.keys():
            if reading := measure_release(self._session, self.experiment, self._releases[version], run=False):
                self.readings[version] = reading

    def sample(self, totals: Mapping[str, int], steps_left: int) -> None:
        prober, experiment = self._session.prober, self.experiment
        self._session.observer(StepsLeft(steps_left))
        unread = [version for version in totals if version not in self.readings]
        for version, reading in prober.each(prober.width(experiment), self._first_reading, unread):
            self.readings[version] = reading
            self._announce()
        reruns = [
            version for version, total in totals.items() for _ in range(total - len(self.readings[version].verdicts))
        ]
        for version, reading in prober.each(prober.width(experiment), self._rerun, reruns):
            before = self.readings[version]
            self.readings[version] = Reading(
                before.plan, before.attempts + reading.attempts, before.verdicts + reading.verdicts
            )

    def _first_reading(self, version: str) -> Reading:
        reading = measure_release(self._session, self.experiment, self._releases[version])
        assert reading is not None
        return reading

    def _rerun(self, version: str) -> Reading:
        plan = self.readings[version].plan
        return self._session.prober.probe(self.experiment, plan, f"{label_of(self.experiment, version, plan)} (again)")

    def _announce(self) -> None:
        for transition in find_transitions(self.versions, self.verdicts):
            if transition.before and not transition.not_run and transition not in self._announced:
                self._announced.add(transition)
                self._session.observer(BoundarySeen(self.experiment.name, self.experiment.package or "", transition))
