"""How a bug shows, and whether a piece of evidence shows it."""

import signal as signals
from typing import Self

import regex
from pydantic import field_validator, model_validator

from repro.registry.model.evidence import Ending, Evidence, Raised
from repro.registry.model.failures import errors_of
from repro.registry.model.tracebacks import without_quoted_source
from repro.registry.util import Value, compiled_pattern, search_within_limit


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

    @field_validator("match")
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
        kinds = sum(map(bool, (self.raises, self.exit, self.signal, self.timeout)))
        if kinds > 1 or not (kinds or self.match):
            raise ValueError("expected one of raises, exit, signal and timeout, or match alone")
        if (self.raised_in or self.statements) and not self.raises:
            raise ValueError("expected raises beside raised_in or statements")
        return self

    def shown_by(self, evidence: Evidence) -> bool:
        """Raises PatternTooSlow if that cannot be found out in time."""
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
        if self.timeout:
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


def _said(evidence: Evidence) -> list[str]:
    messages = [text for raised in errors_of(evidence) for text in (str(raised), raised.message)]
    return [*messages, evidence.signal or "", evidence.output]
