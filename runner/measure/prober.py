"""Running probes, or finding that they have been run. Each is stored as it ends."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from repro.registry.errors import HostFault, TransientFault
from repro.registry.model.evidence import Attempt, Ending, Environment, Evidence, Run
from repro.registry.store import Store
from repro.registry.verdict import Outcome, Verdict, judge
from repro.registry.verdict.faults import met_an_outage, ran_out_of_disk
from repro.registry.verdict.outcome import describe, prevailing
from repro.runner.backends.interface import CHANGED_FILES, STARVED, Backend, Job
from repro.runner.events import Observer, ProbeFinished, ProbeStarted, Remark
from repro.runner.experiment import Experiment
from repro.runner.host.process import Stop
from repro.runner.measure.gate import Gate
from repro.runner.planning.plan import Plan
from repro.runner.uv.failure import DISK_REMEDY

_T = TypeVar("_T")
_R = TypeVar("_R")
_RETRY_PAUSES = (0.5, 2.0)


@dataclass(frozen=True)
class Reading:
    """All that is known of one experiment in one environment."""

    plan: Plan
    attempts: tuple[Attempt, ...]
    verdicts: tuple[Verdict, ...]
    """One for each attempt; or the refusal alone, where the plan has no environment."""

    @property
    def verdict(self) -> Verdict:
        return prevailing(self.verdicts)

    @property
    def evidence(self) -> Evidence | None:
        return self.attempts[self.verdicts.index(self.verdict)].evidence if self.attempts else None

    @property
    def environment(self) -> Environment | None:
        return self.plan.environment


class Prober:
    def __init__(
        self, backend: Backend, store: Store, stop: Stop, observer: Observer, jobs: int | None, fresh: bool
    ) -> None:
        self.probes_run = 0
        self._backend = backend
        self._store = store
        self._stop = stop
        self._observer = observer
        self._jobs = jobs
        self._fresh = fresh
        self._made_now: defaultdict[str, list[Attempt]] = defaultdict(list)
        self._warned: set[str] = set()
        self._gate = Gate()
        self._seats: dict[int, threading.Semaphore] = {}
        self._numbers = itertools.count(1)
        self._counting = threading.Lock()

    def width(self, experiment: Experiment) -> int:
        """How many of its probes run at once."""
        return self._jobs or (self._backend.capacity() if experiment.side_by_side else 1)

    def each(self, width: int, work: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[tuple[_T, _R]]:
        """Does `work`, which may run probes, for all items. Yields each with its result as it finishes."""
        # One thread more than probes may run, so that the next environment is being prepared meanwhile.
        with ThreadPoolExecutor(width + 1) as pool:
            try:
                futures = {pool.submit(work, item): item for item in items}
                for future in as_completed(futures):
                    yield futures[future], future.result()
            except KeyboardInterrupt:
                self._stop.set()
                raise
            finally:
                # After a fault, the probes that are already running may finish and be stored.
                try:
                    pool.shutdown(cancel_futures=True)
                except KeyboardInterrupt:
                    self._stop.set()
                    raise

    def run_of(self, experiment: Experiment, environment: Environment) -> Run:
        return Run(
            code=experiment.script.digest,
            arguments=experiment.arguments,
            environment=environment,
            host=self._backend.host(),
            access=experiment.access,
        )

    def stored(self, experiment: Experiment, plan: Plan) -> Reading | None:
        if plan.environment is None:
            return Reading(plan, (), (Verdict(Outcome.UNAVAILABLE, plan.refusal),))
        run = self.run_of(experiment, plan.environment)
        known = self._made_now[run.digest] if self._fresh else self._store.attempts(run)
        attempts = [attempt for attempt in known if attempt.holds_under(experiment.limits)]
        # An environment that failed to install once, and then did install, is no flaky bug.
        attempts = [attempt for attempt in attempts if attempt.evidence.ending is not Ending.NOT_RUN] or attempts[-1:]
        return _reading(experiment, plan, attempts) if attempts else None

    def read(self, experiment: Experiment, plan: Plan, label: str) -> Reading:
        """What is stored; else the result of one probe."""
        return self.stored(experiment, plan) or self.probe(experiment, plan, label)

    def probe(self, experiment: Experiment, plan: Plan, label: str) -> Reading:
        """Runs it, whatever is stored. The reading is of this run alone."""
        if plan.environment is None:
            return Reading(plan, (), (Verdict(Outcome.UNAVAILABLE, plan.refusal),))
        job = Job(
            experiment.script,
            plan.environment,
            experiment.limits,
            experiment.arguments,
            experiment.access,
            experiment.variables,
            experiment.secrets,
            [
                archive
                for archive in experiment.archives
                if plan.environment.sources.get(archive.name) == archive.source
            ],
            plan.cutoff,
            plan.download_bytes,
        )
        self._warn_of_repeats(experiment)
        number, began, verdict = next(self._numbers), time.monotonic(), None
        self._observer(ProbeStarted(number, label))
        try:
            evidence = self.retrying(lambda: self._evidence(experiment, job))
            run = self.run_of(experiment, plan.environment)
            attempt = Attempt(run=run, limits=experiment.limits, evidence=evidence, finished=datetime.now(UTC))
            self._store.add_attempt(attempt)
            with self._counting:
                self.probes_run += 1
                self._made_now[run.digest] += [attempt] * self._fresh
            reading = _reading(experiment, plan, [attempt])
            verdict = reading.verdict
            return reading
        finally:
            self._observer(ProbeFinished(number, label, verdict, time.monotonic() - began, bool(experiment.symptoms)))

    def retrying(self, work: Callable[[], _R]) -> _R:
        for pause in _RETRY_PAUSES:
            try:
                return work()
            except TransientFault as fault:
                self._stop.check()
                self._observer(Remark(f"{fault.message.splitlines()[0]} Trying again.", warning=True))
                self._stop.wait(pause)
        return work()

    def _warn_of_repeats(self, experiment: Experiment) -> None:
        with self._counting:
            if experiment.repeated and not experiment.side_by_side and experiment.script.digest not in self._warned:
                self._warned.add(experiment.script.digest)
                text = "will run many times. What it writes outside its own folder, or uploads, will be repeated."
                self._observer(Remark(f"{experiment.name} {text}", warning=True))

    def _evidence(self, experiment: Experiment, job: Job) -> Evidence:
        width = self.width(experiment)
        with self._gate.shared():
            self._backend.prepare(job)
        with self._seats.setdefault(width, threading.Semaphore(width)), self._gate.shared() as was_alone:
            evidence = self._backend.run(job)
            crowded = not was_alone()
        killed = evidence.ending in (Ending.TIMEOUT, Ending.MEMORY) or evidence.signal == "SIGKILL"
        # Other probes may have slowed this one, taken its memory, or been the ones to change its files.
        if (killed and crowded) or CHANGED_FILES in evidence.facts:
            with self._gate.alone():
                evidence = self._backend.run(job)
        if CHANGED_FILES in evidence.facts:
            changed = evidence.facts[CHANGED_FILES]
            self._observer(Remark(f"The script changed installed files ({changed}); they were purged.", warning=True))
        _raise_if_fault(experiment, evidence)
        return evidence


def _reading(experiment: Experiment, plan: Plan, attempts: list[Attempt]) -> Reading:
    verdicts = (judge(attempt.evidence, experiment.symptoms, experiment.package) for attempt in attempts)
    return Reading(plan, tuple(attempts), tuple(verdicts))


def _raise_if_fault(experiment: Experiment, evidence: Evidence) -> None:
    if STARVED in evidence.facts:
        raise TransientFault("The host ran out of memory during a probe.", "Close other programs, or lower --memory.")
    outcome = judge(evidence, experiment.symptoms).outcome
    # A loose --match must not turn an outage of the Hub into the bug.
    if outcome is not Outcome.OTHER_ERROR and not (experiment.access.hub and met_an_outage(evidence)):
        return
    if ran_out_of_disk(evidence):
        raise HostFault(f"A probe ran out of disk: {describe(evidence)}", DISK_REMEDY)
    if experiment.access.network and met_an_outage(evidence):
        raise TransientFault(f"A probe could not reach the network: {describe(evidence)}", "Run again when it is back.")
