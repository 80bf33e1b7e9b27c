"""What a probe was given and what happened, with no judgement of it."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime

from repro.registry.util.value import Value, digest_of

Device = Literal["cpu", "cuda"]


class Environment(Value):
    python: str
    """The minor version, such as 3.11."""
    packages: dict[str, str]
    sources: dict[str, str] = {}
    """For packages that are not from an index: what exactly they were built from, such as a commit."""


class Host(Value):
    """A kind of host. Results are shared within one kind, and never between two."""

    platform: str
    processor: str
    """The CPU's instruction set, or the GPU's model."""
    backend: str
    device: Device


class Access(Value):
    """What a probe may reach beyond its own folder."""

    network: bool = False
    hub: bool = False
    """The user's own Hugging Face cache and settings."""
    variables: tuple[str, ...] = ()
    variables_digest: str = ""
    """Of the values of those variables that are settings rather than secrets."""


class Limits(Value):
    seconds: float
    memory_bytes: int


class Frame(Value):
    file: str
    line: int
    function: str
    module: str = ""


class Raised(Value):
    """One exception of a chain."""

    types: tuple[str, ...]
    """Its class, then the bases."""
    message: str
    frames: tuple[Frame, ...] = ()
    """The innermost ones, innermost last."""
    statements: tuple[str, ...] = ()
    """The script's own statements that led here, outermost first."""
    link: Literal["cause", "context"] | None = None
    """How the exception before this one in the chain refers to it."""

    def __str__(self) -> str:
        return f"{self.types[0]}: {self.message}" if self.message else self.types[0]


class Ending(StrEnum):
    EXITED = "exited"
    SIGNALLED = "signalled"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    PROCESSES = "processes"
    NOT_RUN = "not-run"
    """The environment cannot be installed or used on this host; `output` says why."""


class Evidence(Value):
    ending: Ending
    exit_code: int | None = None
    signal: str | None = None
    exceptions: tuple[Raised, ...] = ()
    """The one that ended the script first, then what led to it."""
    output: str = ""
    """Standard output and error as they interleaved, trimmed and redacted."""
    seconds: float = 0
    peak_memory_bytes: int = 0
    shadowed: dict[str, str] = {}
    """Installed packages that the script imported from somewhere else, and where."""
    facts: dict[str, str] = {}
    """Details that do not key a result, such as Python's patch level or the GPU driver."""
    artifact: str | None = None
    """What the script wrote to the file named by REPRO_ARTIFACT."""


class Run(Value):
    """Everything that keys a result."""

    code: str
    arguments: tuple[str, ...] = ()
    environment: Environment
    host: Host
    access: Access = Access()


class Attempt(Value):
    run: Run
    limits: Limits
    evidence: Evidence
    finished: AwareDatetime

    def holds_under(self, limits: Limits) -> bool:
        """Whether running again under `limits` would be expected to end the same way."""
        if self.evidence.ending is Ending.TIMEOUT:
            return limits.seconds <= self.limits.seconds
        if self.evidence.ending is Ending.MEMORY:
            return limits.memory_bytes <= self.limits.memory_bytes
        # Under a limit tighter than it needed, a finished run would be killed: that is how a slowdown is bisected.
        tighter_time = limits.seconds < min(self.limits.seconds, self.evidence.seconds)
        tighter_memory = limits.memory_bytes < min(self.limits.memory_bytes, self.evidence.peak_memory_bytes)
        return not (tighter_time or tighter_memory)


class Placement(Value):
    """Says that a run stands for one release of a package, or that no environment could be resolved for it.

    Runs without one, such as the swaps around a boundary, are stored but appear on no timeline.
    """

    code: str
    arguments: tuple[str, ...] = ()
    recipe: str
    """The digest of what was asked for beside the release. Under other holds the same release is another question."""
    package: str
    release: str
    host: Host
    step: int = 0
    """How far up the torch ladder this is. REPORTED_STEP marks the reported environment."""
    run: str | None = None
    refusal: str | None = None

    @property
    def slot(self) -> str:
        """What a newer placement replaces."""
        return digest_of({key: value for key, value in self.plain().items() if key not in ("run", "refusal")})


REPORTED_STEP = 99
