"""How a bug shows, and whether a piece of evidence shows it."""

import signal as signals
from collections.abc import Sequence
from typing import Annotated, Self

import regex
from pydantic import Field, field_validator, model_validator

from repro.registry.model.evidence import Ending, Evidence, Raised
from repro.registry.model.failures import errors_of
from repro.registry.model.measure import Measure, MeasureKind
from repro.registry.model.tracebacks import without_quoted_source
from repro.registry.util import TRIMMED, Value, compiled_pattern, digest_of, match_within_limit, search_within_limit

DEFAULT_FACTOR = 1.25
_MEASURED = {"output": "other output than", "time": "more time than", "memory": "more memory than"}


class Symptom(Value):
    raises: str | None = None
    """An exception class or one of its bases, anywhere in the chain."""
    match: str | None = None
    """Searched for in that exception's message; without `raises`, in everything that a failed run said."""
    raised_in: str | None = None
    """The module or package whose code raised it."""
    statements: tuple[str, ...] = ()
    """The script's own statements that led to it, outermost first."""
    exit: int | None = None
    signal: str | None = None
    timeout: bool = False
    prints: Annotated[str, Field(min_length=1)] | None = None
    """Searched for in all that a run printed, however it ended."""
    install: bool = False
    """The package itself cannot be built with today's tools, and the error matches `match`."""
    measure: MeasureKind | None = None
    """The script passes, but this differs from a baseline's."""
    good: str | None = None
    """The release that is the baseline. A search supplies its own."""
    figure: str | None = None
    tolerance: float | None = None
    """For output."""
    factor: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """For time and memory, the ratio to the baseline from which it counts."""

    @field_validator("match", "prints")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        compiled_pattern(pattern or "")
        return pattern

    @field_validator("signal", mode="before")
    @classmethod
    def _signal_name(cls, given: object) -> object:
        if given is None:
            return None
        for known in signals.Signals:
            if str(given).upper() in (known.name, known.name.removeprefix("SIG"), str(known.value)):
                return known.name
        raise ValueError("expected a signal such as SIGSEGV")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = sum(
            map(bool, (self.raises, self.exit, self.signal, self.timeout, self.prints, self.install, self.measure))
        )
        if kinds > 1 or not (kinds or self.match):
            raise ValueError(
                "expected one of raises, exit, signal, timeout, prints, install and measure, or match alone"
            )
        if (self.install and not self.match) or (self.match and (self.prints or self.measure)):
            raise ValueError("expected match beside install, and not beside prints or measure")
        if not self.measured and (self.good or self.figure or self.tolerance is not None or self.factor):
            raise ValueError("expected measure beside good, figure, tolerance or factor")
        if self.factor == 1 or (self.factor if self.measure == "output" else self.tolerance) is not None:
            raise ValueError("expected a tolerance for output, and a factor other than 1 for time or memory")
        if (self.raised_in or self.statements) and not self.raises:
            raise ValueError("expected raises beside raised_in or statements")
        return self

    @property
    def measured(self) -> Measure | None:
        tolerance = max(self.factor, 1 / self.factor) - 1 if self.factor else self.tolerance
        return self.measure and Measure(kind=self.measure, figure=self.figure, tolerance=tolerance)

    @classmethod
    def of_measure(cls, measure: Measure) -> Self:
        if measure.is_sampled:
            return cls(measure=measure.kind, figure=measure.figure, factor=measure.tolerance and 1 + measure.tolerance)
        return cls(measure=measure.kind, tolerance=measure.tolerance)

    def printed_in(self, evidence: Evidence) -> str | None:
        """The line that shows it, or nothing. None if it may have been in a part of the output that was not kept."""
        assert self.prints
        line = evidence.sought.get(self.prints) or line_matching(self.prints, evidence.output)
        return line if line or self.prints in evidence.sought or TRIMMED not in evidence.output else None

    def shown_by(self, evidence: Evidence) -> bool:
        """By a run that failed. Raises PatternTooSlow if that cannot be found out in time."""
        if self.prints or self.measure or self.install != (evidence.ending is Ending.NOT_RUN):
            return False
        if self.install:
            return evidence.build_failed and self._found_in(evidence.output, regex.M)
        if self.raises:
            return any(self._is(raised) for raised in errors_of(evidence))
        if self.timeout:
            ended_so = evidence.ending is Ending.TIMEOUT
        elif self.signal:
            ended_so = evidence.ending is Ending.SIGNALLED and evidence.signal == self.signal
        elif self.exit:
            ended_so = evidence.exit_code == self.exit and not evidence.exceptions
        else:
            ended_so = evidence.ending in (Ending.EXITED, Ending.SIGNALLED)
        return ended_so and (not self.match or any(self._found_in(text, regex.M) for text in _said(evidence)))

    def _found_in(self, text: str, flags: int = 0) -> bool:
        return search_within_limit(self.match or "", without_quoted_source(text), flags) is not None

    def _is(self, raised: Raised) -> bool:
        module = raised.frames[-1].module if raised.frames else ""
        return (
            (self.raises or "").rpartition(".")[2] in raised.types
            and (not self.match or self._found_in(raised.message))
            and (not self.raised_in or f"{module}.".startswith(f"{self.raised_in.replace('-', '_')}."))
            and (not self.statements or self.statements == raised.statements)
        )

    def __str__(self) -> str:
        if self.prints:
            return f"output matching /{self.prints}/"
        if self.measure:
            return f"{_MEASURED[self.measure]} {self.good or 'the good side'}"
        if self.install:
            kind = "a failed build"
        elif self.timeout:
            kind = "a timeout"
        elif self.signal:
            kind = f"death by {self.signal}"
        elif self.exit:
            kind = f"exit status {self.exit}"
        else:
            kind = self.raises or "a failure"
        details = (
            f" matching /{self.match}/" if self.match else "",
            f" raised in {self.raised_in}" if self.raised_in else "",
            f" at `{self.statements[-1]}`" if self.statements else "",
        )
        return kind + "".join(details)


def mode_for(symptoms: Sequence[Symptom], package: str | None, bad: str | None = None) -> str:
    """What those symptoms ask of a probe beyond a plain run. `bad` is the release whose output is the bug."""
    asked = [[symptom.plain(), bad if symptom.measure == "output" else None] for symptom in symptoms if symptom.measure]
    building = ["build", package] if any(symptom.install for symptom in symptoms) else []
    return digest_of([*asked, *building]) if asked or building else ""


def line_matching(pattern: str, text: str) -> str:
    """The whole lines of the first match, or nothing. Code that a traceback quotes was not printed by it."""
    text = without_quoted_source(text)
    if (found := match_within_limit(pattern, text, regex.M)) is None:
        return ""
    line = (
        text[: found.start()].rpartition("\n")[2][-200:] + found[0][:400] + text[found.end() :].partition("\n")[0][:200]
    )
    return line.strip() or "(an empty line)"


def _said(evidence: Evidence) -> list[str]:
    messages = [text for raised in errors_of(evidence) for text in (str(raised), raised.message)]
    return [*messages, evidence.signal or "", evidence.output]
