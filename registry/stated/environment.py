"""What was stated, and how statements add up to it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName, default_environment
from packaging.requirements import Requirement
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from repro.registry.stated.poetry import admits_python
from repro.registry.util import printable, redact

DEFAULT_PYTHON = "3.11"
_LONGEST_QUOTE = 160

Unread = Literal["line", "reference"]
"""What could not be read: the line itself, or the file or variable that it refers to."""


@dataclass(frozen=True)
class LeftOut:
    text: str
    """Fit to show: one line, without credentials."""
    reason: str
    line: int | None = None
    package: str | None = None
    doubtful: bool = True
    """Whether it may stand for something installed. An option, or a package for another platform, does not."""
    requirement: str | None = None
    """Set where the line asks for an index release without saying which."""
    unread: Unread | None = None

    def __str__(self) -> str:
        return f"{f'line {self.line}: ' if self.line else ''}{self.text} ({self.reason})"


@dataclass(frozen=True)
class StatedEnvironment:
    origin: str
    packages: Mapping[str, str]
    """Canonical names and normalised versions. `.dev0` is kept; a local label such as `+cu121` is in `builds`."""
    python: str | None = None
    """The minor version, such as 3.11."""
    left_out: tuple[LeftOut, ...] = ()
    builds: Mapping[str, str] = field(default_factory=dict)
    interpreter: Path | None = None
    """Set where the environment exists on this machine."""

    @property
    def uncertain(self) -> list[LeftOut]:
        """The lines left out that may stand for something installed."""
        return [line for line in self.left_out if line.doubtful]

    @property
    def disputed(self) -> list[LeftOut]:
        """The lines that state one package at two versions."""
        return [line for line in self.left_out if line.reason.startswith(f"{line.package} is stated as ")]

    @property
    def requirements(self) -> list[str]:
        ranges = [line.requirement for line in self.left_out if line.requirement]
        return [*ranges, *(f"{name}=={version}" for name, version in self.packages.items())]


class Statements:
    """Collects what a reader finds. A package stated at two versions is taken at neither."""

    def __init__(self, python: str | None = None) -> None:
        self.python: str | None = None
        self.assumed_python = python
        """Settles markers where no Python is stated."""
        self._pins: defaultdict[str, list[tuple[Version, str, int | None]]] = defaultdict(list)
        self._left_out: list[LeftOut] = []

    def pin(self, name: str, version: str, text: str, line: int | None = None) -> None:
        try:
            package = canonicalize_name(name.strip(), validate=True)
            parsed = Version(version)
        except InvalidName:
            self.cannot_read(text, "not a package name", line)
        except InvalidVersion:
            self.cannot_read(text, f"{_quoted(version)} is not a version", line, name)
        else:
            self._pins[package].append((parsed, text, line))

    def leave_out(
        self,
        text: str,
        reason: str,
        line: int | None = None,
        name: str | None = None,
        *,
        doubtful: bool = True,
        requirement: str | None = None,
    ) -> None:
        package = canonicalize_name(name) if name else None
        self._left_out.append(LeftOut(_quoted(text), reason, line, package, doubtful, requirement))

    def cannot_read(
        self,
        text: str,
        reason: str = "not understood",
        line: int | None = None,
        name: str | None = None,
        *,
        doubtful: bool = True,
        unread: Unread = "line",
    ) -> None:
        package = canonicalize_name(name) if name else None
        self._left_out.append(LeftOut(_quoted(text), reason, line, package, doubtful, unread=unread))

    def has(self, name: str) -> bool:
        return canonicalize_name(name) in self._pins

    def state_python(self, version: str) -> None:
        if not self.python and (minor := re.match(r"[23]\.\d+", version)):
            self.python = minor[0]

    def allow_python(self, required: str) -> None:
        """A range of Pythons states one only where it leaves no choice, or rules out the default."""
        minors = sorted((f"3.{minor}" for minor in range(6, 16)), key=lambda minor: abs(int(minor[2:]) - 11))
        allowed = [minor for minor in minors if admits_python(required, minor)]
        if allowed and (len(allowed) == 1 or DEFAULT_PYTHON not in allowed):
            self.state_python(allowed[0])

    @property
    def marker_python(self) -> str:
        return self.assumed_python or self.python or DEFAULT_PYTHON

    @property
    def elsewhere(self) -> str:
        return f"not for Python {self.marker_python} on {default_environment()['sys_platform']}"

    def applies(self, marker: Marker) -> bool:
        python = {"python_version": self.marker_python, "python_full_version": f"{self.marker_python}.99"}
        try:
            return marker.evaluate(python)
        except (UndefinedComparison, UndefinedEnvironmentName, KeyError, InvalidVersion):
            return True  # It cannot be told, so it may be installed.

    def environment(self, origin: str, interpreter: Path | None = None) -> StatedEnvironment:
        packages = {}
        builds = {name: pinned.local for name, stated in self._pins.items() for pinned, _, _ in stated if pinned.local}
        for name, stated in sorted(self._pins.items()):
            versions = sorted({Version(version.public) for version, _, _ in stated})
            if len(versions) > 1:
                for _, text, line in stated:
                    self.cannot_read(text, f"{name} is stated as {' and as '.join(map(str, versions))}", line, name)
                continue
            packages[name] = str(versions[0])
        # A range beside a pin, as a constraints file makes it, leaves nothing open, unless the two disagree.
        for asked in [left for left in self._left_out if left.requirement]:
            pinned = packages.get(asked.package or "")
            if pinned and not Requirement(str(asked.requirement)).specifier.contains(pinned, prereleases=True):
                self.cannot_read(
                    asked.text, f"it rules out {pinned}, which is stated too", asked.line, asked.package, doubtful=False
                )
        left_out = [line for line in self._left_out if not (line.requirement and line.package in packages)]
        left_out.sort(key=lambda line: line.line or 0)
        return StatedEnvironment(origin, packages, self.python, tuple(left_out), builds, interpreter)


def _quoted(text: str) -> str:
    text = re.sub(r"(://\S*?)\?\S+", r"\1", redact(" ".join(printable(text).split())))
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"
