"""Running the project's command in a set of versions, and telling what that set broke from what fails anyway."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from repro.registry.api.library import likely_package
from repro.registry.errors import Inconclusive
from repro.registry.model import Ending, Evidence, SuiteResults, lost_tests, of_one_test
from repro.registry.stated import StatedEnvironment
from repro.registry.util import option_words, some_of
from repro.registry.verdict import Outcome, describe, judge
from repro.runner.events import Remark
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe, Prober, Sampler
from repro.runner.measure.failure import our_doing
from repro.runner.planning import Resolved
from repro.runner.projects import CommandTarget
from repro.runner.upgrading.result import INSTALLING, WHOLE_COMMAND, Breakage

CONFIRMING_RUNS = 3
_RUNS_IN_DOUBT = 6
_RUNS_FOR_A_FLAKE = 12


class MoreSetAside(Exception):
    """A test turned out to be flaky where the project started, so nothing that was concluded from it holds."""


class Trials:
    def __init__(
        self,
        prober: Prober,
        target: CommandTarget,
        experiment: Experiment,
        start: Resolved,
        stated: StatedEnvironment,
        label: Callable[[Resolved], str],
    ) -> None:
        self.failing_before: list[Breakage] = []
        self.flaky: list[str] = []
        self.failed_once: set[str] = set()
        self._target = target
        self._start = start
        self._stated = stated
        self._axis = _Sets(label)
        self._sampler = Sampler(prober, self._axis, experiment)
        self._expected: set[str] = set()
        self._failing_reliably: set[str] = set()

    def settle_the_start(self) -> None:
        """Sets tests aside until the command passes, run after run."""
        while self._set_aside_what_fails(1) or self._set_aside_what_fails(CONFIRMING_RUNS):
            pass
        suites = [run.tests for run in self.runs(self._start) if run.tests]
        self._expected = set.intersection(*(set(suite.passed) for suite in suites)) if suites else set()
        if suites and not any(suite.passed for suite in suites):
            raise self._nothing_passes()
        if suites and suites[0].skipped and (advice := self._withheld_variables(suites[0])):
            self._sampler.prober.observer(Remark(f"Some tests are skipped, perhaps because {advice}.", warning=True))

    def runs(self, plan: Resolved, at_least: int = 1) -> list[Evidence]:
        return [attempt.evidence for attempt in self._sampler.read(self._axis.point(plan), at_least).attempts]

    def breakages(self, plan: Resolved, at_least: int = 1) -> list[Breakage]:
        """A failure counts if it happens in every run, or twice. A test's first failure is always run again."""
        seen = self._counted(plan, at_least)
        if seen and INSTALLING not in seen and self._failing_reliably.isdisjoint(seen):
            seen = self._counted(plan, 2)
        if seen and len(self.runs(plan)) not in seen.values():
            seen = self._counted(plan, _RUNS_IN_DOUBT)
            if max(seen.values()) > 1 and self._set_aside_what_fails(_RUNS_FOR_A_FLAKE):
                self.settle_the_start()
                raise MoreSetAside
        runs = self.runs(plan)
        counting = {test for test, times in seen.items() if times >= min(2, len(runs))}
        self._failing_reliably |= {test for test, times in seen.items() if times == len(runs) > 1}
        self.failed_once |= set() if counting else seen.keys()
        found = {breakage.test: breakage for run in runs for breakage in self._broken_in(run)}
        return [breakage for test, breakage in found.items() if test in counting]

    def failed_runs(self, plan: Resolved) -> list[Evidence]:
        return [run for run in self.runs(plan) if self._broken_in(run)]

    def passed_runs(self, plan: Resolved) -> list[Evidence]:
        """Of those that have been read already."""
        reading = self._sampler.readings.get(self._axis.point(plan))
        return [run.evidence for run in reading.attempts if not self._broken_in(run.evidence)] if reading else []

    def containment(self, plan: Resolved) -> str | None:
        """Why all that fails there may be our own doing."""
        run = self.failed_runs(plan)[0]
        causes = [self._our_doing(run, breakage) for breakage in self._broken_in(run)]
        return causes[0] if all(causes) else None

    def _counted(self, plan: Resolved, at_least: int) -> Counter[str]:
        return Counter(breakage.test for run in self.runs(plan, at_least) for breakage in self._broken_in(run))

    def _broken_in(self, run: Evidence) -> list[Breakage]:
        if run.ending is Ending.NOT_RUN:
            return [Breakage(INSTALLING, describe(run))]
        suite = run.tests or SuiteResults()
        places = {test: failure.place for test, failure in suite.failed.items()}
        found = [Breakage(test, describe(of_one_test(run, test)), places.get(test, "")) for test in suite.not_passing]
        if not found and (verdict := judge(run, ())).outcome is not Outcome.PASS:
            return [Breakage(WHOLE_COMMAND, verdict.detail)]
        return found or [Breakage(test, why) for test, why in lost_tests(self._expected, suite)]

    def _set_aside_what_fails(self, at_least: int) -> bool:
        self._expected, expected = set(), self._expected
        runs = self.runs(self._start, at_least)
        if any(map(self._broken_in, runs)):
            for run in runs:
                self._refuse_unless_the_tests_own(run)
            runs = self.runs(self._start, CONFIRMING_RUNS if any(run.tests for run in runs) else 1)
        found = {breakage.test: breakage for run in runs for breakage in self._broken_in(run)}
        times = self._counted(self._start, 1)
        self._expected = expected
        known = {*self.flaky, *(breakage.test for breakage in self.failing_before)}
        if whole := next((found[test] for test in found if test in known or not found[test].is_test), None):
            raise self._fails_as_a_whole(whole, times[whole.test], len(runs))
        self.failing_before += [breakage for test, breakage in found.items() if times[test] == len(runs)]
        self.flaky += [test for test in found if times[test] < len(runs)]
        if found:
            script = self._target.setting_aside(known | found.keys()).script
            self._sampler.prober.observer(Remark(f"Set aside, as they fail already: {some_of(list(found), 5)}"))
            self._sampler = Sampler(self._sampler.prober, self._axis, replace(self._sampler.experiment, script=script))
        return bool(found)

    def _refuse_unless_the_tests_own(self, run: Evidence) -> None:
        for breakage in self._broken_in(run):
            cause = self._our_doing(run, breakage) or (run.tests and self._withheld_variables(run.tests))
            if run.ending is Ending.TIMEOUT:
                cause = "it takes longer than a run may. Raise the limit with --timeout"
            if cause:
                name = breakage.test if breakage.is_test else "The command"
                raise Inconclusive(f"{name} fails because of how repro runs it: {cause}. It said: {breakage.words}")

    def _our_doing(self, run: Evidence, breakage: Breakage) -> str | None:
        evidence = of_one_test(run, breakage.test) if breakage.is_test else run
        missing = likely_package(breakage.error.partition("No module named '")[2].partition("'")[0])
        if line := next((line for line in self._stated.uncertain if missing and line.package == missing), None):
            return f"it needs {missing}, which was left out ({line.reason}). Give it with --with"
        return our_doing(evidence, self._sampler.experiment, self._target)

    def _withheld_variables(self, suite: SuiteResults) -> str | None:
        names = sorted(os.environ.keys() & set(suite.unset_variables) - self._sampler.experiment.variables.keys())
        words = " ".join(option_words(*(("--pass-env", name) for name in names)))
        return f"the tests read {', '.join(names)}, which a probe is not given. Use {words}" if names else None

    def _fails_as_a_whole(self, breakage: Breakage, times: int, runs: int) -> Inconclusive:
        if breakage.test == INSTALLING:
            return Inconclusive(f"The versions in {self._stated.origin} cannot be installed: {breakage.error}")
        if self.failing_before or self.flaky:
            return self._nothing_passes()
        how = "fails" if times == runs else f"fails in {times} of {runs} runs"
        return Inconclusive(
            f"The command {how} before anything moves: {breakage.words}",
            "It must pass with the versions that you have. Name another with --command.",
        )

    def _nothing_passes(self) -> Inconclusive:
        first = next((f" {seen.test} says: {seen.words}" for seen in self.failing_before), "")
        return Inconclusive(
            f"The command does not pass before anything moves, even with its failing tests set aside.{first}"
        )


@dataclass
class _Sets:
    """An axis whose points are environments' digests."""

    name_of: Callable[[Resolved], str]
    plans: dict[str, Resolved] = field(default_factory=dict)

    def point(self, plan: Resolved) -> str:
        self.plans.setdefault(plan.environment.digest, plan)
        return plan.environment.digest

    def candidates(self, experiment: Experiment, point: str) -> list[Probe]:
        return [Probe(experiment, self.plans[point])]

    def label(self, point: str) -> str:
        return self.name_of(self.plans[point])
