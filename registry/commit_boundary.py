"""What a search of commits found."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from repro.registry.model import Attempt, Conclusion
from repro.registry.verdict import Transition

Hash = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]


def short(commit: str) -> str:
    return commit[:10]


class CommitBoundary(Conclusion):
    KIND = "commit"

    first: Hash
    last: Hash
    """The two ends of the search."""
    kind: Literal["broke", "fixed", "changed"]
    before: Hash
    at: Hash
    subject: str
    committed: AwareDatetime
    pull_request: int | None = None
    merged_by: Hash | None = None
    """The merge that brought it in, if it was made on a side branch."""
    untestable: tuple[Hash, ...] = ()
    not_run: tuple[Hash, ...] = ()
    """With `untestable`, the other commits that may be the one."""
    ordinal: int = 0
    """Its place, from 1, where one search found several boundaries of this kind."""
    attempts: dict[Hash, Attempt] = Field(default_factory=dict)
    """One run at `before` and one at `at`. Earlier releases kept none, and nor does a search for a measure."""

    @property
    def span(self) -> tuple[str, ...]:
        return (self.first, self.last, self.kind, *([str(self.ordinal)] if self.ordinal else []))

    def outdates(self, other: Conclusion) -> bool:
        """The first of several replaces all that earlier searches found, which may have been more."""
        if self.ordinal != 1 or not isinstance(other, CommitBoundary):
            return False
        return other.measured < self.measured and (other.device, *other.span[:3]) == (self.device, *self.span[:3])

    @property
    def gap(self) -> int:
        return len(self.untestable) + len(self.not_run)

    @property
    def transition(self) -> Transition:
        return Transition(self.kind, self.before, self.at, self.untestable, self.not_run)

    @property
    def headline(self) -> str:
        if self.gap:
            return f"{self.kind} by commit {short(self.at)} or one of {self.gap} before it"
        return f"{self.kind} in commit {short(self.at)}" + (f" (#{self.pull_request})" if self.pull_request else "")
