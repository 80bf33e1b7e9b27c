"""Running probes, or finding that they have been run. Each is stored as it ends."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from repro.registry.errors import HostFault, HostOutOfMemory, Inconclusive, TransientFault
from repro.registry.model import Attempt, Ending, Evidence
from repro.registry.store import Store
from repro.registry.util.secrets import secrets_among, spellings
from repro.registry.verdict import (
    Reading,
    describe,
    host_fault,
    outside_kill,
    still_counting,
)
from repro.runner.backends.interface import Backend
from repro.runner.events import Observer, ProbeFinished, ProbeStarted, Remark
from repro.runner.experiment import Baseline, Experiment
from repro.runner.host.process import Stop, in_parallel, retrying
from repro.runner.index.bundle import BundleLacks
from repro.runner.measure.gate import Gate
from repro.runner.planning import Plan, Refused, Resolved
from repro.runner.probe.job import Job
from repro.runner.uv import DISK_REMEDY

_T = TypeVar("_T")
_R = TypeVar("_R")


@dataclass(frozen=True)
class Probe:
    """An experiment in one exact environment."""

    experiment: Experiment
    plan: Plan
    release: str | None = None
    """Set if its result belongs on the timeline of the experiment's package."""


class Prober:
    def __init__(
        self,
        backend: Backend,
        store: Store,
        stop: Stop,
        observer: Observer,
        jobs: int | None,
        fresh: bool,
        fork: bool = True,
        hub_files: Path | None = None,
    ) -> None:
        self.probes_run = 0
        self.is_on_one_host = True
        self.baseline_of: Callable[[Experiment], Baseline] | None = None
        """For a case that compares its releases with a good one."""
        self.host = backend.host()
        self._backend = backend
        self._store = store
        self._stop = stop
        self.observer = observer
        self._jobs = jobs
        self._fresh = fresh
        self._fork = fork
        self._hub_files = hub_files
        self._made_now: defaultdict[str, list[Attempt]] = defaultdict(list)
        self._off_gpu: defaultdict[str, list[Attempt]] = defaultdict(list)
        """Runs that left their GPU idle. They are no GPU results, and a CPU probe would not have seen the card."""
        self._tried_now: dict[str, Evidence] = {}
        self._baselines: dict[str, Baseline] = {}
        self._comparing = threading.Lock()
        self._warned: set[str] = set()
        self._gate = Gate()
        self._seats: dict[int, threading.Semaphore] = {}
        self._numbers = itertools.count(1)
        self._counting = threading.Lock()

    def width(self, experiment: Experiment) -> int:
        """How many of its probes run at once."""
        if experiment.is_measured:
            return 1
        return self._jobs or (self._backend.capacity() if experiment.side_by_side else 1)

    def can_fork(self, experiment: Experiment) -> bool:
        """As far as can be told without an environment. macOS's own libraries do not survive a fork."""
        return self._fork and self.host.platform.startswith("linux") and experiment.can_fork

    def in_parallel(self, work: Callable[[_T], _R], items: Iterable[_T], width: int) -> Iterator[tuple[_T, _R]]:
        """With one thread more than probes may run, so that the next environment is being prepared meanwhile."""
        return in_parallel(work, items, width + 1, self._stop)

    def stored(self, probe: Probe) -> Reading | None:
        if isinstance(probe.plan, Refused):
            return Reading.refused(probe.plan.reason)
        attempts = self._counted(probe.experiment, probe.plan)
        return probe.experiment.judged(attempts) if attempts and not self._is_due_again(attempts) else None

    def read(self, probe: Probe, label: str) -> Reading:
        """What is stored, or else the result of one run."""
        if reading := self.stored(probe):
            return reading
        experiment, plan = probe.experiment, probe.plan
        if isinstance(plan, Resolved) and (failed_install := self._counted(experiment, plan)):
            try:
                self._prepare(self._job(experiment, plan))
            except TransientFault:  # A repeat needs no index, so without one the old failure is the best we know.
                return experiment.judged(failed_install)
        return self.run(probe, label)

    def latest(self, probe: Probe) -> Evidence | None:
        """Of its last run by this prober."""
        plan, question = probe.plan, probe.experiment.question
        return (
            self._tried_now.get(question.run_in(plan.environment, self.host).digest)
            if isinstance(plan, Resolved)
            else None
        )

    def run(self, probe: Probe, label: str, quiet: bool = False) -> Reading:
        """Runs it, whatever is stored. The reading is of this run alone. A `quiet` run is shown only while it lasts."""
        experiment, plan = probe.experiment, probe.plan
        if isinstance(plan, Refused):
            return Reading.refused(plan.reason)
        self._warn_of_repeats(experiment)
        place, label = label or "this environment", f"{experiment.name}: {label}" if label else experiment.name
        label += f" on torch {plan.rung}" if plan.rung else ""
        number, began, verdict, seconds = next(self._numbers), time.monotonic(), None, 0.0
        forked = False
        self.observer(ProbeStarted(number, label))
        try:
            if experiment.measured:
                evidence = self._compared(experiment, plan, place)
            else:
                evidence = retrying(
                    partial(self._evidence, experiment, self._job(experiment, plan)), self._stop, self.observer
                )
            run = experiment.question.run_in(plan.environment, self.host)
            attempt = Attempt(run=run, limits=experiment.limits, evidence=evidence, finished=datetime.now(UTC))
            earlier = self._counted(experiment, plan) if evidence.ending is Ending.NOT_RUN else []
            is_news = [old.evidence.output for old in earlier] != [evidence.output]
            if evidence.left_gpu_idle:
                self._keep_off_gpu(experiment, attempt)
            elif is_news and not experiment.is_sampled:
                self._store.add_attempt(attempt)
            with self._counting:
                self.probes_run += 1 if is_news and not experiment.measured else 0
                self._tried_now[run.digest] = evidence
                if self._fresh and not experiment.is_sampled and not evidence.left_gpu_idle:
                    self._made_now[run.digest].append(attempt)
            reading = experiment.judged([attempt])
            # The script's own time, which is what --timeout limits. Installing and waiting for a turn are not.
            is_shown_already = bool(
                experiment.measured and not experiment.measured.is_sampled and not evidence.contrast
            )
            verdict, seconds = None if quiet or is_shown_already else reading.verdict, evidence.seconds
            forked = evidence.forked
            return reading
        finally:
            seconds = seconds or time.monotonic() - began
            has_symptoms, is_compared = bool(experiment.symptoms), bool(experiment.measure)
            self.observer(ProbeFinished(number, label, verdict, seconds, has_symptoms, is_compared, forked))

    def place(self, probe: Probe, step: int | None) -> None:
        """Puts its results on the timeline, if it stands for a release. `step` is as for `Question.placement`."""
        is_local = isinstance(probe.plan, Refused) and probe.plan.is_local
        if probe.release is not None and not (probe.experiment.is_sampled or is_local):
            found = probe.plan.reason if isinstance(probe.plan, Refused) else probe.plan.environment
            if idle := self._only_off_gpu(probe):
                # Left out of a GPU timeline, the release would be inferred from its neighbours.
                if not any(other.run.host == self.host for other in self.stored_attempts(probe.experiment)):
                    return
                found = f"It ended without using the GPU: {describe(idle)}"
            self._store.place(probe.experiment.question.placement(probe.release, self.host, step, found))

    def placed_releases(self, experiment: Experiment) -> set[str]:
        """Those at which this script has run here. Some may have been asked another question."""
        placements = self._store.placements(experiment.script.digest)
        return {there.release for there in placements if (there.package, there.host) == (experiment.package, self.host)}

    def stored_attempts(self, experiment: Experiment) -> list[Attempt]:
        """Of this script, in any environment and on any host."""
        return self._store.records(experiment.script.digest).attempts

    def _counted(self, experiment: Experiment, plan: Resolved) -> list[Attempt]:
        run = experiment.question.run_in(plan.environment, self.host)
        known = self._made_now[run.digest] if self._fresh else self._store.attempts(run)
        known = [attempt for attempt in known if not attempt.evidence.may_have_left_gpu_idle]
        known += self._off_gpu.get(run.digest, ())
        known = [attempt for attempt in known if experiment.forking or not attempt.evidence.forked]
        return still_counting(known, experiment.limits, experiment.symptoms)

    def _keep_off_gpu(self, experiment: Experiment, attempt: Attempt) -> None:
        with self._counting:
            if all(run[0].run.code != attempt.run.code for run in self._off_gpu.values()):
                text = "ended without using the GPU. Such a run is no GPU result, and is not stored."
                self.observer(Remark(f"{experiment.name} {text}", warning=True))
            self._off_gpu[attempt.run.digest].append(attempt)

    def _only_off_gpu(self, probe: Probe) -> Evidence | None:
        """Of one of its runs, if none of them used the GPU."""
        if not self._off_gpu or isinstance(probe.plan, Refused):
            return None
        counted = [attempt.evidence for attempt in self._counted(probe.experiment, probe.plan)]
        return counted[0] if counted and all(evidence.left_gpu_idle for evidence in counted) else None

    def _is_due_again(self, attempts: list[Attempt]) -> bool:
        """An install may have failed for want of a compiler or a driver, so each command tries it once more."""
        return attempts[-1].evidence.ending is Ending.NOT_RUN and attempts[-1].run.digest not in self._tried_now

    def _warn_of_repeats(self, experiment: Experiment) -> None:
        with self._counting:
            if experiment.repeated and not experiment.side_by_side and experiment.script.digest not in self._warned:
                self._warned.add(experiment.script.digest)
                text = "will run many times. What it writes outside its own folder, or uploads, will be repeated."
                self.observer(Remark(f"{experiment.name} {text}", warning=True))

    def _compared(self, experiment: Experiment, plan: Resolved, label: str) -> Evidence:
        # A baseline keeps its runs and what it has learned from them, and a matrix asks it from several threads.
        with self._comparing:
            if experiment.baseline:
                return experiment.baseline.compare(experiment, plan, label)
            if self.baseline_of is None:
                raise Inconclusive(f"{experiment.name} compares releases, so it cannot run in an existing environment.")
            if (key := repr(experiment.question)) not in self._baselines:
                self._baselines[key] = self.baseline_of(experiment)
            return self._baselines[key].compare(experiment, plan, label)

    def _job(self, experiment: Experiment, plan: Resolved) -> Job:
        return Job(
            experiment.script,
            plan.environment,
            experiment.limits,
            experiment.arguments,
            experiment.access,
            experiment.variables,
            spellings([*experiment.secrets, *secrets_among(experiment.arguments, doubtful=False)]),
            [
                archive
                for archive in experiment.archives
                if plan.environment.sources.get(archive.name) == archive.source
            ],
            plan.cutoff,
            plan.download_bytes,
            [symptom.prints for symptom in experiment.symptoms if symptom.prints],
            experiment.measure,
            experiment.package if any(symptom.install for symptom in experiment.symptoms) else None,
            experiment.forking,
            self._hub_files,
            experiment.needs_device,
        )

    def _prepare(self, job: Job) -> None:
        if not job.must_build:  # That build is the probe itself.
            with self._gate.shared():
                self._backend.prepare(job)

    def _evidence(self, experiment: Experiment, job: Job) -> Evidence:
        width, evidence = self.width(experiment), None
        self._prepare(job)
        turn = self._gate.alone() if experiment.is_sampled else self._gate.shared()
        with self._seats.setdefault(width, threading.Semaphore(width)), turn as was_alone:
            try:
                evidence = self._backend.run(job)
            except HostOutOfMemory:
                if was_alone():
                    raise
            crowded = not was_alone()
        # Other probes may have slowed this one, taken its memory, or been the ones to change its files.
        if evidence is None or (crowded and _was_killed(evidence)) or evidence.changed_files:
            with self._gate.alone():
                evidence = self._backend.run(job)
        if changed := evidence.changed_files:
            self.observer(Remark(f"The script changed installed files ({changed}); they were purged.", warning=True))
        if job.hub_files and host_fault(evidence, experiment.symptoms, experiment.access) == "outage":
            remedy = "`repro bundle --hub` gathers what a script takes from the Hub. Nothing else can be fetched."
            # The Hub's own error seldom names the model, and the line that asked for it usually does.
            asking = "".join(f", at `{line}`" for raised in evidence.exceptions[:1] for line in raised.statements[-1:])
            raise BundleLacks(f"The bundle lacks a file that the script wants{asking}: {describe(evidence)}", remedy)
        if fault := _fault_in(experiment, evidence):
            raise fault
        return evidence


def _was_killed(evidence: Evidence) -> bool:
    return evidence.ending in (Ending.TIMEOUT, Ending.MEMORY) or evidence.signal == "SIGKILL"


def _fault_in(experiment: Experiment, evidence: Evidence) -> HostFault | None:
    if signal := outside_kill(evidence, experiment.symptoms):
        return TransientFault(
            f"A probe was stopped by {signal}, which repro did not send.",
            "Run again once nothing else stops it: a scheduler, or the kernel when memory is short. If the script"
            f" sends that signal itself and this is the bug, give --match {signal}.",
        )
    fault = host_fault(evidence, experiment.symptoms, experiment.access)
    if fault == "disk":
        return HostFault(f"A probe ran out of disk: {describe(evidence)}", DISK_REMEDY)
    if fault == "outage":
        return TransientFault(
            f"A probe could not reach the network: {describe(evidence)}", "Run again when it is back."
        )
    return None
