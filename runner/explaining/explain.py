"""`repro explain`: the functions whose change between two releases flips a script's outcome."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from repro.registry.case import Target
from repro.registry.errors import Inconclusive, InputError
from repro.registry.explanation import Candidate, Explanation
from repro.registry.model import PYTHON_UNIT
from repro.registry.util import counted, parse_version, some_of, trim
from repro.registry.verdict import Outcome
from repro.runner.bisecting import Bisection, Boundary, Scope, bisect
from repro.runner.events import Remark
from repro.runner.experiment import ProbeOptions
from repro.runner.explaining.edits import MAX_DIFF_CHARACTERS, ChangedFile, Edit, Side
from repro.runner.explaining.grafts import GraftAxis, try_grafts
from repro.runner.explaining.inspection import Installed
from repro.runner.explaining.profiling import profiled
from repro.runner.explaining.proving import Attempted, Proof
from repro.runner.explaining.ranking import Ranked, rank
from repro.runner.measure import Mixes, Prober, for_each_failing_test
from repro.runner.session import Session

DEFAULT_TRIALS = 60
_COMPILED = re.compile(r"\.(so(\.[\d.]+)?|pyd|dylib|dll)$")


@dataclass(frozen=True)
class Comparison:
    """Which releases to compare."""

    package: str
    old: str
    new: str
    trials: int = DEFAULT_TRIALS
    """How many grafts may be tried. With none, the candidates are only ranked."""


def explain(
    session: Session, target: Target, comparison: Comparison, options: ProbeOptions | None = None
) -> Explanation:
    """Raises Inconclusive unless the bug shows in one of the releases and the other passes. The answer is stored."""
    if parse_version(comparison.old) == parse_version(comparison.new):
        raise InputError("--from and --to name the same release.", "`repro bisect` finds two that differ.")
    scope = Scope(package=comparison.package, first=comparison.old, last=comparison.new, ends_only=True)
    search = partial(bisect, session, scope=scope, options=options)
    bisections = list(for_each_failing_test(search, target, session.observer))
    # A test that fails on both releases has nothing to explain.
    bisection, *others = [found for found in bisections if found.plans and not found.inconclusive] or bisections
    boundary = _only_boundary(bisection)
    experiment, transition = bisection.experiment, boundary.transition
    assert experiment and transition.before and transition.kind != "appeared" and transition.kind != "changed"
    explanation = Explanation(
        question=experiment.question.conclusion_key(experiment.symptoms),
        package=bisection.package,
        device=session.backend.host().device,
        measured=datetime.now(UTC),
        kind=transition.kind,
        old=transition.before,
        new=transition.at,
        cause=tuple(change.package for change in boundary.cause),
    )
    if boundary.dependencies:
        note = f"The change is not in the code: {boundary.dependency_words(explanation.package)}."
        explanation = explanation.model_copy(update={"notes": (note,)})
    elif explanation.cause and explanation.package not in explanation.cause:
        explanation = explanation.model_copy(update={"notes": _elsewhere(explanation, boundary)})
    else:
        sides = _sides(session.prober, bisection, explanation)
        if experiment.measured and experiment.measured.kind == "time":
            explanation = profiled(explanation, sides)
        else:
            explanation = _examined(
                explanation, sides, 0 if bisection.flaky else comparison.trials, bool(bisection.flaky)
            )
        if boundary.tied and not explanation.confirmed:
            tied = " and ".join(change.package for change in boundary.tied)
            note = (
                f"{explanation.package} does not run without the change to {tied}, so the change may be there instead."
            )
            explanation = explanation.model_copy(update={"notes": (*explanation.notes, note)})
    if len(bisections) > 1:
        more = some_of([str(other.test) for other in others], 3) if others else ""
        note = f"This is about {bisection.test}." + (f" Name another to explain it: {more}." if more else "")
        explanation = explanation.model_copy(update={"notes": (note, *explanation.notes)})
    if bisection.comparisons:
        seen = bisection.comparisons.steps[transition.at].in_words(f"{explanation.package} {explanation.new}")
        explanation = explanation.model_copy(
            update={"notes": (seen, *explanation.notes), "measure": bisection.comparisons.meter.measure.kind}
        )
    session.store.save_conclusion(explanation)
    return explanation


def _only_boundary(bisection: Bisection) -> Boundary:
    if bisection.inconclusive:
        raise bisection.inconclusive
    if boundary := next((boundary for boundary in bisection.boundaries if boundary.transition.before), None):
        return boundary
    seen = (f"{version}: {verdict.outcome} ({verdict.detail})" for version, verdict in bisection.verdicts.items())
    raise Inconclusive(
        f"Neither release passes, so there is no change to explain. {'; '.join(sorted(seen))}",
        "`repro bisect` finds two releases that differ.",
    )


def _elsewhere(explanation: Explanation, boundary: Boundary) -> tuple[str, ...]:
    notes = [f"The change is not in {explanation.package}: changing another package alone flips the outcome."]
    for change in boundary.cause:
        notes.append(f"{change.package} goes from {change.old or 'absent'} to {change.new or 'absent'}.")
        if change.old and change.new and change.package != PYTHON_UNIT:
            held = f"--with {explanation.package}=={explanation.old}"
            notes.append(f"Explain that with: --pkg {change.package} --from {change.old} --to {change.new} {held}")
    return tuple(notes)


def _sides(prober: Prober, bisection: Bisection, explanation: Explanation) -> dict[Side, Installed]:
    """Where it takes other packages too to flip the outcome, the old release gets those, leaving only its own part."""
    old, new = explanation.old, explanation.new
    experiment = bisection.comparisons.experiments[new] if bisection.comparisons else bisection.experiment
    assert experiment is not None
    plans, accomplices = dict(bisection.plans), frozenset(explanation.cause) - {explanation.package}
    mixes = Mixes(prober, experiment, plans[old], plans[new], bisection.readings[new].outcome)
    if accomplices and mixes.flips(accomplices) is False:
        plans[old] = mixes.plan(accomplices)
    versions: dict[Side, str] = {"old": old, "new": new}
    return {
        side: Installed(prober, experiment, v, plans[v], bisection.readings[v].outcome) for side, v in versions.items()
    }


def _examined(explanation: Explanation, sides: dict[Side, Installed], trials: int, flaky: bool) -> Explanation:
    failing: Side = "old" if sides["old"].outcome is Outcome.BUG else "new"
    digests = {side: installed.file_digests() for side, installed in sides.items()}
    differing = sorted({path for path, _ in digests["old"].items() ^ digests["new"].items()})
    traces = {side: installed.trace(list(digests[side])) for side, installed in sides.items()}
    ran = [path for path in differing if path.endswith(".py") and any(path in trace.lines for trace in traces.values())]
    sources = {side: sides[side].sources([path for path in ran if path in digests[side]]) for side in sides}
    files = [ChangedFile(path, sources["old"].get(path), sources["new"].get(path)) for path in ran]
    edits = [edit for file in files for edit in file.edits]
    failure = traces[failing].reading.evidence
    assert failure is not None
    lines = {side: trace.lines for side, trace in traces.items()}
    ranked = rank(edits, lines, failing, failure, sides[failing].experiment.script.source)
    remark = f"{counted(len(differing), 'file')} differ, and the script runs {len(ran)} of them."
    sides[failing].prober.observer(Remark(remark))

    notes = [
        f"Under tracing, {installed.version} had another outcome ({verdict.outcome}), so the list may be incomplete."
        for side, installed in sides.items()
        if (verdict := traces[side].reading.verdict).outcome is not installed.outcome
        and not installed.experiment.measured
    ]
    axis = GraftAxis(sides, files, [entry.edit for entry in ranked])
    attempted = try_grafts(axis, failing, trials) if trials else Attempted(None)
    proof = attempted.proof
    compiled = tuple(path for path in differing if _COMPILED.search(path))
    if flaky:
        notes.append("The bug is flaky, so no graft was tried: a single run of one would prove nothing.")
    elif not (proof and proof.minimal) and (trials or not edits):
        data = [path for path in differing if not path.endswith((".py", ".pyi")) and path not in compiled]
        notes += _why_unproved(attempted, bool(edits), compiled, data)
    if accomplices := [name for name in explanation.cause if name != explanation.package]:
        notes.append(f"It flips only together with the change in {' and '.join(accomplices)}.")
    elif not explanation.cause and not proof:
        notes.append("Other packages differ between these two environments too, and the change may be in one of them.")
    return explanation.model_copy(
        update={
            "candidates": _candidates(ranked, proof),
            "changed_files": len(differing),
            "grafted_onto": sides[proof.onto].version if proof and proof.minimal else None,
            "compiled": compiled,
            "notes": tuple(notes),
        }
    )


def _why_unproved(attempted: Attempted, any_edits: bool, compiled: Sequence[str], data: Sequence[str]) -> list[str]:
    if attempted.proof:
        together = counted(len(attempted.proof.edits), "change")
        return [
            f"Grafting {together} together flips the outcome, and those come first. The trials ran out before"
            " they were narrowed down; raise --trials to go on."
        ]
    if attempted.out_of_trials:
        return ["The trials ran out before any graft flipped the outcome; raise --trials to go on."]
    if not any_edits:
        notes = ["None of the Python code that the script runs differs."]
    elif attempted.whole_graft_ran:
        notes = ["Grafting all of the Python changes that ran does not flip the outcome."]
    else:
        notes = ["No graft was seen to flip the outcome: these releases' code does not run when mixed."]
    for kind, paths in (("compiled code", compiled), ("a data file", data)):
        if paths:
            named = some_of(paths, 3)
            notes.append(f"The change may be in {kind}, which cannot be grafted. These differ: {named}.")
    if not compiled and not data:
        notes.append("The change may be in the package's metadata, or in code that runs in another interpreter.")
    return notes


def _candidates(ranked: Sequence[Ranked], proof: Proof | None) -> tuple[Candidate, ...]:
    flipping: Collection[Edit] = proof.edits if proof else ()
    groups: dict[tuple[str, str], list[Ranked]] = {}
    for other in sorted(
        ranked, key=lambda entry: (entry.edit not in flipping, not entry.edit.is_function and entry.edit in flipping)
    ):
        if other.reached or other.edit in flipping:
            groups.setdefault((other.edit.file, other.edit.function), []).append(other)
    candidates = []
    for (file, function), members in groups.items():
        proved = [entry for entry in members if entry.edit in flipping and proof and proof.minimal]
        diff = trim("\n".join(entry.edit.diff for entry in proved or members), MAX_DIFF_CHARACTERS)
        reasons = members[0].reasons
        candidates.append(Candidate(file=file, function=function, confirmed=bool(proved), diff=diff, reasons=reasons))
    return tuple(candidates)
