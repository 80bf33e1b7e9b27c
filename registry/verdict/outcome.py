"""From evidence to an outcome. Done on every reading, so that rewording a symptom reruns nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from repro.registry.model import DEFAULT_FACTOR, Ending, Evidence, Symptom, errors_of, failures_of, line_matching
from repro.registry.model.evidence import CANNOT_TELL_EXIT
from repro.registry.util import PatternTooSlow, shorten
from repro.registry.verdict.faults import does_not_compile
from repro.registry.verdict.ranks import ratio_of

_TESTS_PASSED = re.compile(r"(?m)\d+ passed|^OK\b")
# What torch says when its build does not suit the card, the driver or the C library.
_UNSUITED_HOST = re.compile(
    "no kernel image is available|is not compatible with the current PyTorch installation"
    "|does not include kernels for this GPU|NVIDIA driver on your system is too old"
    r"|Torch not compiled with CUDA enabled|Failed to find C compiler|Python\.h: No such file"
    "|cannot enable executable stack"
)


class Outcome(StrEnum):
    BUG = "bug"
    PASS = "pass"
    OTHER_ERROR = "other-error"
    UNAVAILABLE = "unavailable"

    @property
    def decisive(self) -> bool:
        """Only these move a boundary."""
        return self in (Outcome.BUG, Outcome.PASS)


_PRECEDENCE = {outcome: position for position, outcome in enumerate(Outcome)}


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""
    """One line: the error, or why it cannot be told."""
    symptom: int | None = None
    """For a bug, the position of the symptom that matched."""
    control_failed: bool = False
    """Whether the script itself said that it cannot tell, or gave a third output. Nothing is inferred across it."""
    is_settled: bool = False
    """It rests on a comparison, which made all the runs that it needed."""

    @property
    def kind(self) -> tuple[Outcome, int | None]:
        """Equal for runs that say the same of the bug."""
        return self.outcome, self.symptom


def judge(evidence: Evidence, symptoms: Sequence[Symptom], package: str | None = None) -> Verdict:
    """`package` is the one in question: a run that imported some other copy of it says nothing about the release."""
    if evidence.build_failed and (shown := _first_shown(evidence, symptoms)):
        return shown
    if evidence.ending is Ending.NOT_RUN or evidence.exit_code == CANNOT_TELL_EXIT:
        return Verdict(Outcome.UNAVAILABLE, describe(evidence), control_failed=evidence.ending is not Ending.NOT_RUN)
    if package in evidence.shadowed:
        elsewhere = evidence.shadowed[package]
        return Verdict(Outcome.UNAVAILABLE, f"imported {package} from {elsewhere}, not from the installed release")
    if does_not_compile(evidence):
        return Verdict(Outcome.UNAVAILABLE, f"the script is not valid Python here: {describe(evidence)}")
    # A failure on the way to the card is real. A pass without it may be a fallback that went round the bug.
    if evidence.left_gpu_idle and evidence.exit_code == 0:
        return Verdict(
            Outcome.UNAVAILABLE, "it ran to its end without using the GPU. If it needs none, use --device cpu"
        )
    if printed := _printed(evidence, symptoms):
        return printed
    # pytest exits with 5 where whole files are skipped, as by `importorskip`.
    is_all_skipped = evidence.exit_code == 5 and evidence.tests and evidence.tests.skipped and not evidence.tests.passed
    if (evidence.exit_code == 0 or is_all_skipped) and not failures_of(evidence):
        if evidence.unchecked_tests and not _TESTS_PASSED.search(evidence.output):
            return Verdict(Outcome.UNAVAILABLE, "no test is seen to pass; let the script exit with its tests' status")
        if evidence.tests and not (evidence.tests.passed or evidence.tests.failed):
            why = next((f"{test} was skipped ({why})" for test, why in evidence.tests.skipped.items()), "")
            return Verdict(Outcome.UNAVAILABLE, f"pytest ran no test{why and ': '}{why}", control_failed=True)
        measured = (_contrasted(evidence, symptom, at) for at, symptom in enumerate(symptoms) if symptom.measure)
        return next((replace(verdict, is_settled=True) for verdict in measured), Verdict(Outcome.PASS))
    for raised in errors_of(evidence):
        if _UNSUITED_HOST.search(raised.message):
            return Verdict(Outcome.UNAVAILABLE, _first_line(str(raised)))
    return _first_shown(evidence, symptoms) or Verdict(Outcome.OTHER_ERROR, describe(evidence))


def _first_shown(evidence: Evidence, symptoms: Sequence[Symptom]) -> Verdict | None:
    slow = None
    for position, symptom in enumerate(symptoms):
        try:
            if symptom.shown_by(evidence):
                line = line_matching(symptom.match or "", evidence.output) if symptom.install else ""
                return Verdict(
                    Outcome.BUG, f"cannot be built: {_first_line(line)}" if line else describe(evidence), position
                )
        except PatternTooSlow:
            slow = _too_slow(symptom.match)
    return slow


def _too_slow(pattern: str | None) -> Verdict:
    return Verdict(
        Outcome.UNAVAILABLE, f"the pattern /{shorten(pattern or '', 80)}/ takes too long to match, so simplify it"
    )


def _printed(evidence: Evidence, symptoms: Sequence[Symptom]) -> Verdict | None:
    unknown = None
    for position, symptom in enumerate(symptoms):
        try:
            line = symptom.printed_in(evidence) if symptom.prints else ""
        except PatternTooSlow:
            return _too_slow(symptom.prints)
        if line:
            return Verdict(Outcome.BUG, f"prints: {_first_line(line)}", position)
        if line is None:
            unknown = Verdict(Outcome.UNAVAILABLE, "it printed too much for all of it to be searched")
    return unknown


def _contrasted(evidence: Evidence, symptom: Symptom, position: int) -> Verdict:
    if (contrast := evidence.contrast) is None:
        return Verdict(Outcome.UNAVAILABLE, evidence.facts.get("uncompared", "it was not compared with a good release"))
    if symptom.measure == "output":
        if not contrast.differences:
            return Verdict(Outcome.PASS, f"the same output as {contrast.against}")
        detail = f"against {contrast.against}, {_first_line(contrast.differences[0])}"
        if contrast.is_third:
            return Verdict(Outcome.OTHER_ERROR, f"a third output: {detail}", control_failed=True)
        return Verdict(Outcome.BUG, detail, position)
    ratio = ratio_of(contrast.values, contrast.baseline)
    detail = f"{contrast.figure} is {ratio} that of {contrast.against}"
    if (reaches := ratio and ratio.reaches(symptom.factor or DEFAULT_FACTOR)) is None:
        return Verdict(Outcome.UNAVAILABLE, f"too noisy to tell: {detail}")
    return Verdict(Outcome.BUG, detail, position) if reaches else Verdict(Outcome.PASS, detail)


def prevailing(verdicts: Sequence[Verdict]) -> Verdict:
    """One verdict for several runs of the same thing. A bug that showed once is there."""
    return min(verdicts, key=lambda verdict: _PRECEDENCE[verdict.outcome])


def tally(verdicts: Sequence[Verdict]) -> Counter[Outcome]:
    return Counter(verdict.outcome for verdict in verdicts)


def describe(evidence: Evidence) -> str:
    """How a run ended, in one line."""
    match evidence.ending:
        case Ending.TIMEOUT:
            return f"still running after {evidence.seconds:.0f} s"
        case Ending.MEMORY:
            return f"killed for memory at {evidence.peak_memory_bytes / 2**30:.1f} GiB"
        case Ending.PROCESSES:
            return "killed for starting too many processes"
        case Ending.SIGNALLED:
            return f"killed by {evidence.signal}"
        case Ending.NOT_RUN:
            return _first_line(evidence.output)
    if evidence.exit_code != CANNOT_TELL_EXIT and (failures := failures_of(evidence)):
        return _first_line(str(failures[0].chain[0])) + (
            "" if evidence.exit_code else " (which did not end the script)"
        )
    last_line = _first_line(evidence.output.strip().rpartition("\n")[2])
    if evidence.exit_code == CANNOT_TELL_EXIT:
        return last_line or "the script cannot tell here (exit 125)"
    return f"exit status {evidence.exit_code}" + (f": {last_line}" if last_line else "")


def _first_line(text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    line = " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])
    return shorten(line, 300)
