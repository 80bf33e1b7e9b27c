"""What `repro explain` found: the functions behind a change of outcome between two releases."""

from typing import Literal

from repro.registry.model import Conclusion, MeasureKind
from repro.registry.util import Value


class Candidate(Value):
    file: str
    """Relative to site-packages."""
    function: str
    """A qualified name; that of a class for its header and attributes; or <module>."""
    confirmed: bool
    """Whether it belongs to the smallest set of changes whose graft flipped the outcome."""
    diff: str
    reasons: tuple[str, ...] = ()
    """Why it ranks where it does."""


class Explanation(Conclusion):
    KIND = "explanation"

    kind: Literal["broke", "fixed"]
    old: str
    new: str
    candidates: tuple[Candidate, ...] = ()
    """Best first."""
    changed_files: int = 0
    grafted_onto: str | None = None
    """The release whose outcome the confirmed candidates flip."""
    cause: tuple[str, ...] = ()
    """The packages that flip the outcome."""
    compiled: tuple[str, ...] = ()
    """Compiled files that differ."""
    notes: tuple[str, ...] = ()
    """What was not proved, and why."""
    measure: MeasureKind | None = None
    """For time, the candidates are the functions that take longer, and no graft is tried."""

    @property
    def span(self) -> tuple[str, ...]:
        return (self.old, self.new)

    @property
    def confirmed(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.confirmed]

    @property
    def headline(self) -> str:
        change = f"{self.kind} between {self.package} {self.old} and {self.new}"
        if self.cause and self.package not in self.cause:
            return f"{change}, through {' and '.join(self.cause)}"
        if self.measure == "time" and self.candidates:
            return f"{change}; the time is in {self.candidates[0].function} in {self.candidates[0].file}"
        if not self.confirmed:
            return f"{change}; no function is confirmed as the cause"
        first, more = self.confirmed[0], len(self.confirmed) - 1
        return f"{change}, by the change to {first.function} in {first.file}" + (f" and {more} more" if more else "")

    @property
    def findings(self) -> list[str]:
        lines = []
        if self.grafted_onto:
            donor = self.new if self.grafted_onto == self.old else self.old
            cured = (self.grafted_onto == self.old) == (self.kind == "fixed")
            effect = "makes the script pass" if cured else "brings on the bug"
            lines.append(f"Running {self.grafted_onto} with only the confirmed code from {donor} {effect}.")
        if self.changed_files and self.measure != "time":
            lines.append(f"Files that differ: {self.changed_files}. Changes in code that ran: {len(self.candidates)}.")
        return [*lines, *self.notes]
