"""An answer below the level of a release. It cannot be read off a timeline, so it is kept as it was reached."""

from typing import ClassVar, TypeVar

from pydantic import AwareDatetime

from repro.registry.model.key import Device
from repro.registry.util import Value


class Conclusion(Value):
    KIND: ClassVar[str]

    question: str
    """As `Question.conclusion_key` gives it. A conclusion is shown for a case only while the case still asks that."""
    package: str
    device: Device
    measured: AwareDatetime

    @property
    def span(self) -> tuple[str, ...]:
        """What it is about. A newer conclusion about the same replaces it."""
        raise NotImplementedError

    def outdates(self, other: "Conclusion") -> bool:
        """Whether it replaces one that answers the same question under another key."""
        return False

    @property
    def key(self) -> str:
        return " ".join([self.question, self.package, self.device, *self.span])


ConclusionType = TypeVar("ConclusionType", bound=Conclusion)
