"""A row of releases, each compared with others only as far as a search for steps needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from repro.registry.verdict import Outcome, Reading, Transition, Verdict
from repro.runner.comparing.found import Interval
from repro.runner.comparing.meter import Contender, Contrasted, Likeness, Meter, NotMeasured, contender_at
from repro.runner.measure import Sampler
from repro.runner.search.levels import StepSearch, halve, strides, through

_VERDICTS: dict[Likeness, Verdict] = {
    "good": Verdict(Outcome.PASS),
    "bad": Verdict(Outcome.BUG),
    "neither": Verdict(Outcome.OTHER_ERROR, "it is like neither --good nor --bad", control_failed=True),
}


@dataclass(frozen=True)
class MeasuredLine:
    meter: Meter
    sampler: Sampler[str]
    versions: Sequence[str]
    contenders: dict[str, Contender] = field(default_factory=dict)
    """The releases at which the script passes."""
    unmeasured: dict[str, str] = field(default_factory=dict)
    """Those at which it passed once, and then could not be measured."""

    def is_testable(self, version: str) -> bool:
        if version not in self.unmeasured and (contender := contender_at(self.sampler, version)):
            self.contenders[version] = contender
            if why := self.meter.lacks(contender):
                self._drop(version, why)
        return version in self.contenders

    def anchors(self, good: str, bad: str, exhaustive: bool, seeks_a_fix: bool) -> list[str]:
        """The releases between which steps are sought. Strides find a change that is undone again before an end."""
        first, last = sorted(self.versions.index(end) for end in (good, bad) if self.is_testable(end))
        if exhaustive:
            return list(filter(self.is_testable, self.versions))
        older, newer = list(strides(self.versions[first::-1], self.is_testable)), []
        seen: list[Likeness] = []
        for version in strides(self.versions[last:], self.is_testable):
            newer.append(version)
            seen += [self.meter.likeness(self.contenders[version])] if seeks_a_fix else []
            if "good" in seen:
                break
        if seeks_a_fix and "good" not in seen:  # Then only as far as the next change, if there is one.
            newer = newer[: seen.index("neither") + 1] if "neither" in seen else []
        return [*reversed(older), self.versions[first], self.versions[last], *newer]

    def survey(
        self, good: str, bad: str, ends: Interval, exhaustive: bool, seeks_a_fix: bool
    ) -> tuple[StepSearch[str, Contrasted], dict[str, Likeness]]:
        """A release that passes at first and then fails becomes a gap, and the search begins again."""
        while True:
            try:
                anchors = self.anchors(good, bad, exhaustive, seeks_a_fix)
                steps = self.search(anchors, ends)
                return steps, self._likenesses(steps, anchors, (good, bad))
            except NotMeasured as failure:
                version = next((name for name, there in self.contenders.items() if there == failure.contender), None)
                if version is None or version in (good, bad):
                    raise
                self._drop(version, failure.why)

    def search(self, anchors: Sequence[str], ends: Interval) -> StepSearch[str, Contrasted]:
        inside, gradual = self._from(anchors[0], anchors[-1]), list[Interval]()
        while True:
            steps = StepSearch(self._compare, self._narrow)
            through(steps, anchors, ends)
            tried = [version for version in inside if version in self.contenders]
            # Output that has been seen is compared for nothing, and may show a third value inside a level stretch.
            gradual = gradual or steps.unplaced
            if self.meter.measure.is_sampled or tried == list(anchors):
                placed = {step.last for step in steps.found}
                steps.unplaced = [part for part in gradual if placed.isdisjoint(self._from(part.first, part.last)[1:])]
                return steps
            anchors = tried

    def _likenesses(
        self, steps: StepSearch[str, Contrasted], anchors: Sequence[str], ends: Sequence[str]
    ) -> dict[str, Likeness]:
        """For time and memory, one release stands for all that have no step between them."""
        if not self.meter.measure.is_sampled:
            return {version: self.meter.likeness(there) for version, there in self.contenders.items()}
        cuts = [self._from(cut.first, cut.last) for cut in (*steps.found, *steps.unplaced, *steps.undecided)]
        cuts.append(self._from(anchors[-1], self.versions[-1]))
        tried = [version for version in self.versions if version in self.contenders]
        levels = [[tried[0]]]
        for previous, version in pairwise(tried):
            levels += [[]] if any(previous in cut and version in cut for cut in cuts) else []
            levels[-1].append(version)
        found: dict[str, Likeness] = {}
        for level in levels:
            standing = next((end for end in ends if end in level), level[0])
            found |= dict.fromkeys(level, self.meter.likeness(self.contenders[standing]))
        return found

    def readings(self, likenesses: dict[str, Likeness]) -> dict[str, Reading]:
        verdicts = {version: _VERDICTS[likeness] for version, likeness in likenesses.items()}
        verdicts |= {version: Verdict(Outcome.UNAVAILABLE, why) for version, why in self.unmeasured.items()}
        return {
            version: Reading(reading.attempts[:1], (verdicts[version],)) if version in verdicts else reading
            for version, reading in self.sampler.readings.items()
        }

    def transition(self, step: Interval) -> Transition:
        between = self._from(step.first, step.last)[1:-1]
        kind = self.meter.kind_of(self.contenders[step.first], self.contenders[step.last], step.comparison)
        untestable = tuple(version for version in between if version in self.sampler.readings)
        return Transition(kind, step.first, step.last, untestable, tuple(v for v in between if v not in untestable))

    def _from(self, first: str, last: str) -> Sequence[str]:
        return self.versions[self.versions.index(first) : self.versions.index(last) + 1]

    def _compare(self, first: str, last: str) -> Contrasted:
        return self.meter.compare(self.contenders[first], self.contenders[last])

    def _narrow(self, first: str, last: str, whole: Contrasted) -> tuple[str, str]:
        def has_changed(version: str) -> bool | None:
            if not self.is_testable(version):
                return None
            return self.meter.has_changed(self.contenders[first], self.contenders[version], whole)

        return halve(self._from(first, last), has_changed)

    def _drop(self, version: str, why: str) -> None:
        del self.contenders[version]
        self.unmeasured[version] = why
