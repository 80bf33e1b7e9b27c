"""What an upgrade found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from repro.registry.model import Change
from repro.registry.util import counted, shorten, some_of
from repro.runner.measure import SearchResult

WHOLE_COMMAND, INSTALLING = ".", "(install)"
"""They stand where a test's name would."""


@dataclass(frozen=True)
class Breakage:
    test: str
    error: str
    place: str = ""
    """In the project, as `file:line`."""

    @property
    def is_test(self) -> bool:
        return self.test not in (WHOLE_COMMAND, INSTALLING)

    @property
    def words(self) -> str:
        return shorten(self.error, 140) + (f" ({self.place})" if self.place else "")


@dataclass(frozen=True, kw_only=True)
class HeldPackage:
    package: str
    version: str
    at: str
    """The first later release that was run, or that cannot be installed."""
    breakages: Sequence[Breakage]
    failed_runs: int = 0
    runs: int = 0
    moved_with: Sequence[Change] = ()
    """What else that release needs, which may be the cause."""
    also_failed: Sequence[str] = ()
    unresolvable: Sequence[str] = ()
    expected_to_fail: Mapping[str, str] = field(default_factory=dict)
    """Releases that were read and not run, each with what they did."""
    not_run: Sequence[str] = ()

    @property
    def tests(self) -> list[str]:
        return [breakage.test for breakage in self.breakages if breakage.is_test]

    @property
    def reason(self) -> str:
        first = self.breakages[0]
        names = some_of([test.rpartition("::")[2] for test in self.tests], 3) or "the command"
        return f"{self.at} {'cannot be installed' if first.test == INSTALLING else f'breaks {names}'}: {first.words}"


@dataclass(frozen=True, kw_only=True)
class LimitedPackage:
    """It stays below its newest release because of what is declared. Nothing was run to see that."""

    package: str
    version: str
    at: str
    reason: str
    by: Sequence[str] = ()
    """The packages whose requirements stand in the way."""


@dataclass(kw_only=True)
class ProvenUpgrade(SearchResult):
    origin: str
    """Where the versions that it started from were read."""
    python: str = ""
    before: Mapping[str, str] = field(default_factory=dict)
    packages: Mapping[str, str] = field(default_factory=dict)
    """The set that passed. Empty if not even the first did."""
    passed_runs: int = 0
    tests_passed: int | None = None
    """None where the command does not run pytest."""
    held: Sequence[HeldPackage] = ()
    limited: Sequence[LimitedPackage] = ()
    failing_before: Sequence[Breakage] = ()
    flaky: Sequence[str] = ()
    """Set aside, like those that failed before."""
    failed_once: Sequence[str] = ()
    """In one of many runs of some set, which was not held against that set."""
    interrupted: bool = False

    @property
    def changes(self) -> list[Change]:
        pairs = (
            (name, self.before.get(name), self.packages.get(name)) for name in sorted({*self.before, *self.packages})
        )
        return [Change(name, old, new) for name, old, new in pairs if old != new] if self.packages else []

    @property
    def moves(self) -> list[Change]:
        return [change for change in self.changes if change.old and change.new]

    @property
    def proof(self) -> str:
        tests = "" if self.tests_passed is None else f" {counted(self.tests_passed, 'test')}"
        return f"passed{tests} in {counted(self.passed_runs, 'run')} on Python {self.python}"
