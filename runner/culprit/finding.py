"""The steps of the search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from repro.registry.case import Target
from repro.registry.errors import Inconclusive
from repro.registry.model.symptom import Symptom
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util.words import counted
from repro.registry.verdict import Outcome
from repro.runner.culprit.bench import Bench
from repro.runner.culprit.mixes import Mixes
from repro.runner.culprit.omissions import Omissions
from repro.runner.culprit.sides import dated_plans, stated_plan
from repro.runner.culprit.within import BreakingRelease, locate_release
from repro.runner.events import Remark
from repro.runner.experiment import Experiment, ProbeOptions, experiment_for
from repro.runner.measure.first_failure import TRIES_AT_BAD, symptom_of
from repro.runner.measure.mixes import PYTHON_UNIT, Change
from repro.runner.measure.prober import Reading
from repro.runner.planning.plan import Plan
from repro.runner.planning.stated import obtainable
from repro.runner.search.confirm import CONFIDENCE, RERUNS_WITH_BUG, RERUNS_WITHOUT, disagreements
from repro.runner.session import Session

GOOD, BAD = "the working environment", "the failing environment"


@dataclass(frozen=True)
class Culprit:
    change: Change
    located: BreakingRelease | None = None
    """None for Python, for a package that was added or removed, and where no single release could be told."""
    assumed: bool = False
    """One of the environments does not state it, so its version there is that of the environment's time."""


@dataclass(kw_only=True)
class Finding:
    case: str
    culprits: list[Culprit] = field(default_factory=list)
    """More than one only if the failure takes them all. Empty if inconclusive."""
    tied: list[Change] = field(default_factory=list)
    """Changes that the culprits cannot run without, and that were therefore not tested apart from them."""
    changes: list[Change] = field(default_factory=list)
    reverting_fixes: bool | None = None
    """Whether the failing environment passes with only the culprits, and what is tied to them, put back."""
    left_out: dict[str, Sequence[LeftOut]] = field(default_factory=dict)
    """Under "good" and "bad"."""
    good: Reading | None = None
    bad: Reading | None = None
    learned: Symptom | None = None
    confidence: float | None = None
    """Stated only where the bug is flaky."""
    probes: int = 0
    inconclusive: Inconclusive | None = None


def find_culprit(
    session: Session,
    target: Target,
    good: StatedEnvironment | date,
    bad: StatedEnvironment,
    options: ProbeOptions | None = None,
) -> Finding:
    """Both environments are rebuilt, so that neither is ever changed. `options` apply to both."""
    result, probes_before = Finding(case=target.id), session.prober.probes_run
    try:
        _fill(result, session, target, good, bad, options or ProbeOptions())
    except Inconclusive as reason:
        result.inconclusive, result.culprits, result.tied = reason, [], []
    result.probes = session.prober.probes_run - probes_before
    return result


def _fill(
    result: Finding,
    session: Session,
    target: Target,
    good: StatedEnvironment | date,
    bad: StatedEnvironment,
    options: ProbeOptions,
) -> None:
    experiment = experiment_for(target, options, session.backend)
    stated_good = None if isinstance(good, date) else obtainable(session, good, options)
    bad = obtainable(session, bad, options)
    result.left_out = {"good": stated_good.left_out if stated_good else (), "bad": bad.left_out}
    doubts = Omissions(stated_good, bad)

    python = options.python or bad.python or (stated_good.python if stated_good else None)
    failing = stated_plan(session, experiment, bad, options, python)
    experiment = _with_symptom(result, session, target, experiment, failing, doubts)
    assert failing.environment

    def plans(name: str) -> Iterable[Plan]:
        assert failing.environment
        if name == BAD:
            return [failing]
        if stated_good:
            return [
                stated_plan(session, experiment, stated_good, options, options.python or stated_good.python or python)
            ]
        assert isinstance(good, date)
        return dated_plans(session, experiment, failing.environment, options, good)

    ends = Bench(session, experiment, plans, "{}")
    try:
        flips = ends.breaking_point([GOOD, BAD])
    finally:
        result.good, result.bad = ends.readings.get(GOOD), ends.readings.get(BAD)
    if not flips:
        raise _good_does_not_pass(ends.readings[GOOD], good, doubts)
    result.confidence = CONFIDENCE if disagreements(ends.seen) else None

    passing, failing = doubts.set_aside(session, experiment, ends.readings[GOOD].plan, failing)
    mixes = Mixes(session, experiment, passing, failing, ends.passes_to_trust(BAD))
    result.changes = list(mixes.changes.values())
    probes = 2 * len(result.changes).bit_length() + 2 * (RERUNS_WITH_BUG + RERUNS_WITHOUT)
    session.observer(Remark(f"{counted(len(result.changes), 'change')} between them. About {probes} more probes."))
    _name_culprits(result, session, experiment, mixes, doubts)


def _with_symptom(
    result: Finding, session: Session, target: Target, experiment: Experiment, failing: Plan, doubts: Omissions
) -> Experiment:
    """Having seen the failing environment fail."""
    bench = Bench(session, experiment, lambda _: [failing], "{}")
    wanted = Outcome.BUG if experiment.symptoms else Outcome.OTHER_ERROR
    for runs in range(1, TRIES_AT_BAD + 1):
        bench.sample({BAD: runs})
        if (outcomes := {verdict.outcome for verdict in bench.seen[BAD]}) != {Outcome.PASS}:
            break
    reading = result.bad = bench.readings[BAD]
    if outcomes == {Outcome.PASS}:
        raise doubts.explaining(
            f"The script passes in the failing environment, rebuilt here, in {counted(len(reading.verdicts), 'run')}.",
            "It may not be the packages: a GPU (--device cuda), a variable (--pass-env), Python (--python).",
        )
    if wanted not in outcomes:
        how = "fails another way" if Outcome.OTHER_ERROR in outcomes else "cannot be tested"
        raise doubts.explaining(f"The failing environment {how} here: {reading.verdict.detail}")
    if experiment.symptoms:
        return experiment
    result.learned = symptom_of(reading, experiment, target)
    doubts.refuse_missing_module(reading)
    session.observer(Remark(f"Learned in the failing environment: the bug is {result.learned}"))
    return replace(experiment, symptoms=(result.learned,))


def _good_does_not_pass(reading: Reading, good: StatedEnvironment | date, doubts: Omissions) -> Inconclusive:
    how = {Outcome.BUG: "has the same failure", Outcome.OTHER_ERROR: "fails another way"}
    what = f"{how.get(reading.verdict.outcome, 'cannot be tested')}: {reading.verdict.detail}"
    if isinstance(good, date):
        return doubts.explaining(f"Rebuilt as of {good}, the environment {what}", "Try another day, or --with a pin.")
    return doubts.explaining(f"The working environment, as rebuilt here, {what}", "Check --good and the script.")


def _name_culprits(result: Finding, session: Session, experiment: Experiment, mixes: Mixes, doubts: Omissions) -> None:
    smallest = mixes.smallest()
    # A member may be there only because the rest cannot run without it.
    needed = [unit for unit in sorted(smallest) if mixes.flips(smallest - {unit}) is False]
    doubts.refuse_unstated(smallest)
    culprits = []
    for unit in needed or sorted(smallest):
        change, located = mixes.changes[unit], None
        if unit != PYTHON_UNIT and change.old and change.new:
            without, with_it = mixes.plan(smallest - {unit}), mixes.plan(smallest)
            located = locate_release(session, experiment, change, without, with_it, needed)
        if located is None and needed:
            mixes.confirm(smallest - {unit}, smallest)
        culprits.append(Culprit(change, located, doubts.is_assumed(change)))
    if not needed:
        mixes.confirm(frozenset(), smallest)
        # Of packages that only run together, one may flip it at a release where the others stay as they are.
        culprits = [each for each in culprits if each.located and not each.located.moved_with] or culprits
    result.culprits = culprits
    result.tied = [mixes.changes[unit] for unit in sorted(smallest - {each.change.package for each in culprits})]
    reverted = mixes.flips(frozenset(mixes.changes) - smallest)
    result.reverting_fixes = None if reverted is None else not reverted
