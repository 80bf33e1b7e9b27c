"""The page that cells open: what happened on each release, for one variant of a case on one device."""

import shlex
from collections import Counter
from dataclasses import dataclass, replace

from repro.registry.commit_boundary import CommitBoundary
from repro.registry.history import History
from repro.registry.model import Attempt, Evidence, Release
from repro.registry.util import option_words, trim
from repro.registry.verdict import Outcome, Reading, State, Verdict, describe
from repro.site.looks import LOOKS

_CHARACTERS_SHOWN = 6000
_DECIDED = (State.BUG, State.PASS)
_LINKS = {
    "cause": "The above exception was the direct cause of the following exception:",
    "context": "During handling of the above exception, another exception occurred:",
}


@dataclass(frozen=True)
class Shown:
    """One run."""

    attempt: Attempt
    verdict: Verdict
    traceback: str
    output: str
    main_packages: str
    all_packages: str
    rerun: str


@dataclass(frozen=True)
class Entry:
    release: Release
    state: State
    detail: str = ""
    runs: tuple[Shown, ...] = ()
    """One for each outcome that was seen."""
    tally: str = ""
    inferred_from: tuple[str, ...] = ()
    measure: str = ""
    """For a release that was not run, the command that runs it."""


@dataclass(frozen=True)
class CommitSide:
    """One of the two commits between which the outcome changes."""

    commit: str
    state: State
    rerun: str
    run: Shown | None


def commit_sides(history: History, boundary: CommitBoundary) -> list[CommitSide]:
    outcomes = (Outcome.BUG, Outcome.PASS) if boundary.kind == "fixed" else (Outcome.PASS, Outcome.BUG)
    sides = []
    for commit, outcome in zip((boundary.before, boundary.at), outcomes, strict=True):
        run, rerun = None, _run_command(history, "--at", commit)
        if attempt := boundary.attempts.get(commit):
            verdict = Verdict(outcome, describe(attempt.evidence) if outcome is Outcome.BUG else "")
            run = replace(_shown(history, attempt, verdict, set(history.case.recipe().names)), rerun=rerun)
        sides.append(CommitSide(commit, State(outcome), rerun, run))
    return sides


def evidence_entries(history: History, plain: History) -> list[Entry]:
    """`plain` is the history of the case without a variant."""
    decided = [(n, version) for n, (version, state) in enumerate(history.states.items()) if state in _DECIDED]
    named = history.case.recipe(history.variant).names | history.case.table.reported.keys()
    entries = []
    for position, release in enumerate(history.releases):
        state = history.states[release.version]
        if measured := history.measured.get(release.version):
            runs = _runs(history, measured, named)
            entries.append(Entry(release, state, measured.verdict.detail, runs, _tally(measured)))
        elif release.version in history.inferred:
            older = [version for n, version in decided if n < position][-1]
            newer = next(version for n, version in decided if n > position)
            entries.append(
                Entry(release, state, inferred_from=(older, newer), measure=_measure(history, plain, release.version))
            )
        else:
            entries.append(Entry(release, state, measure=_measure(history, plain, release.version)))
    return entries


def _measure(history: History, plain: History, version: str) -> str:
    """`matrix` puts its result on the timeline, but runs a workaround only where the bug is."""
    case, variant = history.case, history.variant
    is_workaround = variant in case.table.workarounds
    if is_workaround and not plain.states.get(version, State.NOT_RUN).affected:
        return _run_command(history, "--pkg", case.package, "--at", version)
    variants = None if is_workaround or not case.variants else "all" if variant else "none"
    options = option_words(("--from", version), ("--to", version), ("--variants", variants), _device(history))
    return shlex.join(["repro", "matrix", case.id, *options])


def _device(history: History) -> tuple[str, str | None]:
    return "--device", None if history.device == "cpu" else history.device


def _run_command(history: History, *options: str) -> str:
    chosen = option_words(("--variant", history.variant), _device(history))
    return shlex.join(["repro", "run", history.case.id, *options, *chosen])


def _tally(measured: Reading) -> str:
    counts = Counter(LOOKS[State(verdict.outcome.value)].words for _, verdict in measured.runs)
    return ", ".join(f"{count} {words}" for words, count in counts.items())


def _runs(history: History, measured: Reading, named: set[str]) -> tuple[Shown, ...]:
    shown = {}
    for attempt, verdict in measured.runs:
        if verdict.outcome not in shown:
            shown[verdict.outcome] = _shown(history, attempt, verdict, named)
    return tuple(shown.values())


def _shown(history: History, attempt: Attempt, verdict: Verdict, named: set[str]) -> Shown:
    """`named` are the packages that the case asks for by name."""
    environment = attempt.run.environment
    pins = {name: f"{name}=={version}" for name, version in sorted(environment.packages.items())}
    main = [pin for name, pin in pins.items() if name in named]
    options = [*(word for pin in main for word in ("--with", pin)), "--python", environment.python]
    return Shown(
        attempt=attempt,
        verdict=verdict,
        traceback=trim(_traceback(attempt.evidence), _CHARACTERS_SHOWN),
        output=trim(attempt.evidence.output.strip("\n"), _CHARACTERS_SHOWN),
        main_packages=", ".join(pin.replace("==", " ") for pin in main),
        all_packages="\n".join(pins.values()),
        rerun=_run_command(history, *options),
    )


def _traceback(evidence: Evidence) -> str:
    """In Python's order: what led to the error first."""
    lines = []
    for raised in reversed(evidence.exceptions):
        lines += ["Traceback (innermost frames, most recent call last):"] if raised.frames else []
        lines += [f'  File "{frame.file}", line {frame.line}, in {frame.function}' for frame in raised.frames]
        lines.append(str(raised))
        if raised.link:
            lines += ["", _LINKS[raised.link], ""]
    return "\n".join(lines)
