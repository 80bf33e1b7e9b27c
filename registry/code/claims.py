"""What a line of a project takes for granted about another package."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from repro.registry.api.signatures import CallForm


class Claim(NamedTuple):
    """Many lines make the same one, so it says nothing of where it stands."""

    kind: Literal["module", "import", "name", "call", "override"]
    """That a module can be imported, or a name from it; that an attribute exists; that something takes these
    arguments; or that the project's method can stand in for it."""
    name: str
    """A dotted name or, with `bases` or on an object of unknown class, a member."""
    bases: tuple[str, ...] = ()
    exact: bool = True
    """False if the object may be of any subclass."""
    form: CallForm | None = None
    on_instance: bool = True
    own_parameters: str = ""
    """Those of the overriding method."""
    replaced: frozenset[str] = frozenset()
    """The methods that the overriding class replaces, and does not call."""
    own_fields: frozenset[str] | None = None
    """For a call of the project's own dataclass, those that it adds to its base's."""

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.form.keywords if self.form else ()

    @property
    def root(self) -> str:
        """The top-level module in which the search for it starts."""
        return (self.bases[0] if self.bases else self.name).partition(".")[0]

    @property
    def is_import(self) -> bool:
        return self.kind in ("module", "import")

    @property
    def is_guess(self) -> bool:
        """Whether nothing is known of the object but that it has this member."""
        return not self.bases and "." not in self.name and self.kind != "module"


@dataclass(frozen=True)
class CodePlace:
    path: Path
    cell: int | None
    line: int
    column: int
    silenced: str = ""
    """The reason in a comment that asks to ignore it."""
    lacks_reason: bool = False
    """Such a comment gives none, and so does not count."""

    @property
    def order(self) -> tuple[Path, int, int, int]:
        return self.path, self.cell or 0, self.line, self.column


@dataclass(frozen=True)
class Use:
    claim: Claim
    place: CodePlace
    firm: bool
    """False if it rests on a guess about what a name stands for, or may be guarded."""
    keywords: tuple[tuple[str, CodePlace], ...] = ()
    spelling: str = ""
    """For an override, its class and method."""
