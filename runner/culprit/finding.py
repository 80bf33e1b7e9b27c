"""`repro culprit`: the steps of the search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from repro.registry.case import Target
from repro.registry.errors import Inconclusive
from repro.registry.model import PYTHON_UNIT, Change
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util import counted
from repro.registry.verdict import Outcome, Pin, Reading, together, undoing
from repro.runner.culprit.naming import Naming
from repro.runner.culprit.omissions import Omissions
from repro.runner.culprit.sides import BAD, GOOD, Sides
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions, experiment_for, not_from_the_index
from repro.runner.measure import (
    TRIES_AT_BAD,
    Mixes,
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
from repro.runner.measure.within import BreakingRelease
from repro.runner.planning.dependencies import Dependencies
from repro.runner.reading.requirements import RequirementReader
from repro.runner.search.confirm import CONFIDENCE, RERUNS_WITH_BUG, disagreements, passes_to_trust
from repro.runner.session import Session


@dataclass(frozen=True)
class Culprit:
    change: Change
    located: BreakingRelease | None = None
    """None for Python, for a package that was added or removed, and where no single release could be told."""
    assumed: bool = False
    """One of the environments does not state it, so its version there is that of the environment's time."""

    @property
    def pin(self) -> Pin | None:
        return (self.located and self.located.pin) or undoing([self.change])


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

    @property
    def advice(self) -> Pin | None:
        return together(culprit.pin for culprit in self.culprits)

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

        ends = Sampler(session.prober, Sides(planner, good, bad, options), experiment)
        try:
            with result.learning_from(ends):
                _see_it_fail(ends, target, omissions)
            if not _ends_differ(ends):
                raise _good_does_not_pass(ends.readings[GOOD], good, omissions)
        finally:
            result.good, result.bad = ends.readings.get(GOOD), ends.readings.get(BAD)
        result.confidence = CONFIDENCE if disagreements(ends.seen) else None

        passing, failing = omissions.set_aside(ends)
        mixes = Mixes(ends.prober, ends.experiment, passing, failing, runs=passes_to_trust(ends.seen[BAD]))
        result.changes = list(mixes.changes.values())
        reader = RequirementReader(session.indexes, session.store, session.observer)
        dependencies = Dependencies(reader, session.releases, session.prober.host.platform, session.stop)
        graph = dependencies.graph(passing, failing, experiment.recipe.parsed())
        evidence = ends.readings[BAD].evidence
        suspects = suspects_in(evidence, mixes.changes) if evidence else []
        session.observer(Remark(culprit_estimate(planner.releases, result.changes, graph, suspects)))
        _name_culprits(result, Naming(planner, ends, mixes, graph, dependencies), suspects, omissions)
        if not result.confidence and all(culprit.located for culprit in result.culprits):
            blamed = [culprit.change.package for culprit in result.culprits]
            result.upgrade = upgrading(planner, ends, BAD, blamed, bad.packages.keys() - mixes.changes.keys())
    return result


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


def _name_culprits(result: Finding, naming: Naming, suspects: Sequence[str], omissions: Omissions) -> None:
    mixes, changes = naming.mixes, naming.mixes.changes
    found = mixes.isolate(naming.graph, suspects)
    omissions.refuse_unstated(found.flipping - found.required)
    located = naming.releases(found, suspects)
    tied = [changes[unit] for unit in sorted(found.flipping - located.keys())]
    tied = [change for change in tied if not _breaks_without(change, located.values())]
    omissions.refuse_unstated([change.package for change in tied])
    undone = naming.graph.needing(found.flipping - found.required)
    still_fails = mixes.flips(frozenset(changes) - undone)
    result.reverting_fixes = None if still_fails is None else not still_fails
    result.undone_with = [changes[unit] for unit in sorted(undone - located.keys())]
    result.culprits = [Culprit(changes[unit], at, omissions.is_assumed(changes[unit])) for unit, at in located.items()]
    result.tied = tied


def _breaks_without(change: Change, releases: Iterable[BreakingRelease | None]) -> bool:
    """Only later releases of the culprits need that change."""
    failing = [release.readings[release.transition.at].environment if release else None for release in releases]
    return all(
        environment and change.old == {**environment.packages, PYTHON_UNIT: environment.python}.get(change.package)
        for environment in failing
    )
