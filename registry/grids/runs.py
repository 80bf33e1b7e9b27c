"""What the runs of one cell say of its pair. A failure beside one set of other packages may be their doing."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from repro.registry.model import Ending, Raised, failures_of
from repro.registry.util import one_line, shorten
from repro.registry.verdict import Outcome, Reading, State, most_telling, without_paths

_LIMITS = (Ending.TIMEOUT, Ending.MEMORY, Ending.PROCESSES)
# What Triton and torch say where there is no card. People who have one never meet it.
_NEEDS_A_GPU = re.compile(r"\b0 active drivers|Found no NVIDIA driver|No CUDA GPUs are available")
_NOT_INSTALLABLE = "no environment resolves"


@dataclass(frozen=True)
class PairRun:
    """The workload in one environment."""

    reading: Reading
    state: State
    error: str
    signature: str
    """The error, less the versions that it quotes. Empty for a pass."""
    raised: Raised | None = None
    is_failed_import: bool = False
    """Whether one of the two packages could not import from the other, which no third package can mend."""

    @classmethod
    def of(cls, reading: Reading, packages: Collection[str]) -> Self:
        evidence, environment, detail = reading.evidence, reading.environment, reading.verdict.detail
        if reading.outcome is Outcome.PASS:
            return cls(reading, State.PASS, "", "")
        if evidence is None or environment is None:
            return cls(reading, State.UNAVAILABLE, detail, _NOT_INSTALLABLE)
        if evidence.ending in _LIMITS:
            return cls(reading, State.OTHER_ERROR, detail, evidence.ending)
        cannot_tell = reading.outcome is Outcome.UNAVAILABLE or _NEEDS_A_GPU.search(detail)
        state = State.UNAVAILABLE if cannot_tell else State.BUG
        failures = failures_of(evidence) if state is State.BUG else []
        raised = most_telling(failures[0].chain) if failures else None
        signature = error = _in_one_line(raised) if raised else detail
        for name in (*packages, "torch"):
            if version := environment.packages.get(name):
                signature = re.sub(rf"(?<![\w.]){re.escape(version)}(?!\.?\w)", "<version>", signature)
        return cls(
            reading, state, error, signature, raised, raised is not None and _is_failed_import(raised, error, packages)
        )

    @property
    def points_at_torch(self) -> bool:
        failures = failures_of(self.reading.evidence) if self.reading.evidence else []
        places = [frame.module for failure in failures for raised in failure.chain for frame in raised.frames[-1:]]
        return re.search(r"(?i)\b(?:py)?torch\b", " ".join([self.error, *places])) is not None

    @property
    def torch(self) -> str | None:
        return self.reading.environment.packages.get("torch") if self.reading.environment else None


def own_errors(cells: Iterable[Sequence[PairRun]]) -> set[str]:
    """The signatures that are the pair's own: other packages of another day changed nothing, and never helped."""
    own: set[str] = set()
    mended: set[str] = set()
    for runs in cells:
        if any(run.state is State.PASS for run in runs):
            mended |= {run.signature for run in runs}
            continue
        own |= {run.signature for run in runs if run.is_failed_import}
        # The later runs are all of one day, so their agreeing with each other clears no third package.
        own |= {runs[0].signature} & {run.signature for run in runs[1:] if run.reading.attempts}
    return own - mended


def deciding_run(runs: Sequence[PairRun], own: Collection[str]) -> PairRun:
    """A pass; or else the first run with an error of the pair's own; or else the first that ran."""
    return min(runs, key=lambda run: (run.state is not State.PASS, run.signature not in own, not run.reading.attempts))


def _in_one_line(raised: Raised) -> str:
    line, _, rest = without_paths(raised.message).strip().partition("\n")
    # A wrapped message would otherwise end in the middle of a sentence.
    line = line.rpartition(". ")[0] + "." if rest and ". " in line and line[-1].isalpha() else line
    first = re.sub(r" \((?:[\w.-]+\.py|unknown location)\)", "", one_line(line))
    return shorten(f"{raised.types[0]}: {first}".removesuffix(": "), 300)


def _is_failed_import(raised: Raised, error: str, packages: Collection[str]) -> bool:
    modules = {name.replace("-", "_") for name in packages}
    importer = raised.frames[-1].module.partition(".")[0] if raised.frames else ""
    is_import = "ImportError" in raised.types or raised.message.startswith("module '")
    named = set(re.findall(r"(?<![\w.])\w+", error))
    return is_import and importer in modules and bool(named & modules - {importer})
