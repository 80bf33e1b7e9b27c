"""What happened in a probe, with no judgement of it."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import AwareDatetime, field_validator

from repro.registry.model.key import Run
from repro.registry.model.measure import Contrast, Results
from repro.registry.util import Value

CANNOT_TELL_EXIT = 125


class Limits(Value):
    seconds: float
    memory_bytes: int

    def covers(self, other: Self) -> bool:
        return self.seconds >= other.seconds and self.memory_bytes >= other.memory_bytes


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
    child_output: str = ""
    """The end of what a failed child process said, where the script captured it."""

    def __str__(self) -> str:
        return f"{self.types[0]}: {self.message}" if self.message else self.types[0]


Chain = tuple[Raised, ...]
"""An exception, then what led to it."""


class FailedTest(Value):
    chain: Chain = ()
    """Empty if it failed without an exception, as a test that is wrongly marked xfail does."""
    place: str = ""
    """The innermost line of the project's own code, as `file:line`."""
    files: tuple[str, ...] = ()
    """All that the traceback passes through, innermost first."""


class SuiteResults(Value):
    """What pytest did with each test, by node id. A file or folder that cannot be collected stands for its tests."""

    passed: tuple[str, ...] = ()
    failed: dict[str, FailedTest] = {}
    skipped: dict[str, str] = {}
    """Each with the reason."""
    unfinished: tuple[str, ...] = ()
    """Those that were running when the probe crashed or was killed."""
    unset_variables: tuple[str, ...] = ()
    """Those that the project's own code asked for in vain, or that a library did before a test failed."""

    @property
    def not_passing(self) -> list[str]:
        return [*self.failed, *self.unfinished]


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
    grouped_exceptions: tuple[Chain, ...] = ()
    """The members of an exception group after the first, which is in `exceptions`."""
    thread_exceptions: tuple[Chain, ...] = ()
    """Those that threads died of."""
    unchecked_tests: bool = False
    """The script runs tests and drops their result, so its exit status says nothing of them."""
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
    tests: SuiteResults | None = None
    """Set where a command or a test target ran pytest."""
    sought: dict[str, str] = {}
    """Where `output` is trimmed: patterns that were searched for in the whole, each with its line or with nothing."""
    gpu_memory_bytes: int = 0
    """The most that torch had allocated, over all GPUs."""
    results: Results | None = None
    contrast: Contrast | None = None
    forked: bool = False
    """It ran as a fork of a process that had imported its packages already, and not in a plain new process."""

    @field_validator("grouped_exceptions", "thread_exceptions")
    @classmethod
    def _named(cls, chains: tuple[Chain, ...]) -> tuple[Chain, ...]:
        if not all(chain and all(raised.types for raised in chain) for chain in chains):
            raise ValueError("expected each exception to name its class")
        return chains

    @property
    def changed_files(self) -> str | None:
        """The installed files that changed while the probe ran, if any did."""
        return self.facts.get("changed_files")

    @property
    def build_failed(self) -> bool:
        """Whether it is the package in question that could not be built, with the tools that a user would get."""
        return self.ending is Ending.NOT_RUN and "unbuilt" in self.facts

    @property
    def left_gpu_idle(self) -> bool:
        """Whether it was given a GPU and did not use it. Earlier releases did not record that."""
        return self.facts.get("gpu_used") == "no"

    @property
    def may_have_left_gpu_idle(self) -> bool:
        """Whether it ran beside a GPU before repro recorded if that was used."""
        return "gpu" in self.facts and "gpu_used" not in self.facts and self.ending is not Ending.NOT_RUN

    @property
    def torch_is_unsuited(self) -> bool:
        """Whether it did not run because this torch cannot run a kernel on the card."""
        return "unsuited" in self.facts

    def with_facts(self, **facts: str) -> Self:
        return self.model_copy(update={"facts": self.facts | facts})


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
