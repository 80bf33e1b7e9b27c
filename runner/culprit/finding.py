"""`repro culprit`: the steps of the search."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from repro.registry.case import Target
from repro.registry.errors import Inconclusive
from repro.registry.model import Change
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util import counted
from repro.registry.verdict import Outcome, Pin, Reading, together
from repro.runner.comparing import Comparisons, required_at
from repro.runner.culprit.measured import MeasuredMixes
from repro.runner.culprit.naming import Culprit, Naming
from repro.runner.culprit.omissions import Omissions
from repro.runner.culprit.sides import BAD, GOOD, Sides
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions, experiment_for, not_from_the_index
from repro.runner.measure import (
    TRIES_AT_BAD,
    Sampler,
    SearchResult,
    advice_on_other_errors,
    first_failure,
    how_it_ended,
    ignored_error_note,
    suspects_in,
)
from repro.runner.measure.estimate import culprit_estimate
from repro.runner.measure.remedies import upgrading
from repro.runner.search.confirm import CONFIDENCE, RERUNS_WITH_BUG, disagreements, passes_to_trust
from repro.runner.session import Session

__all__ = ["Culprit", "Finding", "find_culprit"]


@dataclass(kw_only=True)
class Finding(SearchResult):
    culprits: list[Culprit] = field(default_factory=list)
    """More than one only if the failure takes them all. Empty if inconclusive."""
    tied: list[Change] = field(default_factory=list)
    """Changes that the culprits require or cannot run without, and that were therefore not tested apart from them."""
    changes: list[Change] = field(default_factory=list)
    reverting_fixes: bool | None = None
    """Whether the failing environment passes with only the culprits and `undone_with` put back."""
    undone_with: list[Change] = field(default_factory=list)
    """Changes that cannot stay once the culprits are put back."""
    left_out: dict[str, Sequence[LeftOut]] = field(default_factory=dict)
    """Under "good" and "bad"."""
    good: Reading | None = None
    bad: Reading | None = None
    upgrade: Pin | None = None
    """Where a package that did not change is merely too old."""
    comparisons: Comparisons | None = None
    """Set by a search for a change in output, time or memory. Each culprit is then a step of its own."""

    @property
    def advice(self) -> Pin | None:
        """Of a package's several steps, the first decides its pin."""
        firsts: dict[str, Culprit] = {}
        for culprit in self.culprits:
            firsts.setdefault(culprit.change.package, culprit)
        return together(culprit.pin for culprit in firsts.values())

    @property
    def pin(self) -> str | None:
        return self.advice.requirement if self.advice else None


def find_culprit(
    session: Session,
    target: Target,
    good: StatedEnvironment | date,
    bad: StatedEnvironment,
    options: ProbeOptions | None = None,
) -> Finding:
    """Both environments are rebuilt, so that neither is ever changed. `options` apply to both."""
    result, planner, options = Finding(case=target.id), session.planner, session.with_wheels(options)
    with result.being_filled(session.prober):
        experiment = experiment_for(target, options, session.backend)
        replaced = not_from_the_index(target, options)
        good = good if isinstance(good, date) else planner.obtainable(good, replaced)
        bad = planner.obtainable(bad, replaced)
        result.left_out = {"good": () if isinstance(good, date) else good.left_out, "bad": bad.left_out}
        omissions = Omissions(None if isinstance(good, date) else good, bad)

        sides = Sides(planner, good, bad, options)
        if experiment.measured:
            _find_steps(result, MeasuredMixes(session, experiment, omissions), sides, target)
            return result

        ends = Sampler(session.prober, sides, experiment)
        try:
            with result.learning_from(ends):
                _see_it_fail(ends, target, omissions)
            if not _ends_differ(ends):
                raise _good_does_not_pass(ends.readings[GOOD], good, omissions)
        finally:
            result.good, result.bad = ends.readings.get(GOOD), ends.readings.get(BAD)
        result.confidence = CONFIDENCE if disagreements(ends.seen) else None

        naming = Naming.between(session, ends, *omissions.set_aside(ends), runs=passes_to_trust(ends.seen[BAD]))
        changes, evidence = naming.mixes.changes, ends.readings[BAD].evidence
        result.changes = list(changes.values())
        suspects = suspects_in(evidence, changes) if evidence else []
        session.observer(Remark(culprit_estimate(planner.releases, result.changes, naming.graph, suspects)))
        found = naming.mixes.isolate(naming.graph, suspects)
        culprits, result.tied = naming.culprits(found, suspects, omissions)
        undone = naming.graph.needing(found.flipping - found.required)
        still_fails = naming.mixes.flips(frozenset(changes) - undone)
        _conclude(result, culprits, undone, None if still_fails is None else not still_fails)
        if not result.confidence and all(culprit.located for culprit in result.culprits):
            blamed = [culprit.change.package for culprit in result.culprits]
            result.upgrade = upgrading(planner, ends, BAD, blamed, bad.packages.keys() - changes.keys())
    return result


def _find_steps(result: Finding, mixes: MeasuredMixes, sides: Sides, target: Target) -> None:
    ends = Sampler(mixes.meter.prober, sides, mixes.plain)
    try:
        whole = mixes.meter.calibrate(required_at(ends, GOOD, target), required_at(ends, BAD, target))
    finally:
        result.good, result.bad = ends.readings.get(GOOD), ends.readings.get(BAD)
    result.comparisons = Comparisons(meter=mixes.meter, ends=whole.contrast)
    naming = mixes.begin(ends, whole)
    result.changes = list(naming.mixes.changes.values())
    culprits, result.tied = mixes.steps(whole)
    undone = naming.graph.needing({culprit.change.package for culprit in culprits} & naming.mixes.changes.keys())
    _conclude(result, culprits, undone, mixes.is_good(naming.mixes.plan(frozenset(naming.mixes.changes) - undone)))


def _conclude(result: Finding, culprits: list[Culprit], undone: Collection[str], reverting_fixes: bool | None) -> None:
    others = set(undone) - {culprit.change.package for culprit in culprits}
    result.undone_with = sorted((change for change in result.changes if change.package in others), key=str)
    result.culprits, result.reverting_fixes = culprits, reverting_fixes


def _see_it_fail(ends: Sampler[str], target: Target, omissions: Omissions) -> None:
    failure, reading = first_failure(ends, [BAD], target, TRIES_AT_BAD), ends.readings[BAD]
    if failure is None and reading.outcome is Outcome.PASS:
        raise omissions.explaining(
            f"The script passes in the failing environment, rebuilt here, in {counted(len(reading.verdicts), 'run')}."
            + ignored_error_note([reading]),
            "It may not be the packages: a GPU (--device cuda), a variable (--pass-env), Python (--python).",
        )
    if failure is None:
        raise omissions.explaining(
            f"The failing environment, as rebuilt here, {how_it_ended(reading.verdict)}",
            advice_on_other_errors(ends, target),
        )
    if ends.learned:
        omissions.refuse_missing_module(reading)


def _ends_differ(ends: Sampler[str]) -> bool:
    """A steady bug needs no reruns of the working side yet, since both sides of the answer get theirs."""
    if ends.read(GOOD).outcome is not Outcome.PASS:
        return False
    ends.read(BAD, 1 + RERUNS_WITH_BUG)
    return not disagreements(ends.seen) or ends.breaking_point([GOOD, BAD]) is not None


def _good_does_not_pass(reading: Reading, good: StatedEnvironment | date, omissions: Omissions) -> Inconclusive:
    what = how_it_ended(reading.verdict)
    if isinstance(good, date):
        return omissions.explaining(
            f"Rebuilt as of {good}, the environment {what}", "Try another day, or a --with pin."
        )
    return omissions.explaining(f"The working environment, as rebuilt here, {what}", "Check --good and the script.")
