"""A package that comes from a file instead of an index."""

from dataclasses import dataclass
from pathlib import Path

from packaging.utils import parse_wheel_filename


@dataclass(frozen=True)
class Archive:
    name: str
    source: str
    """What exactly it was built from, such as a commit or a digest of its files. Stored: no path, no credential."""
    path: Path
    """A wheel or an sdist, on the machine that installs it."""
    extras: str = ""
    """With its brackets."""

    @property
    def version(self) -> str:
        """For a wheel."""
        return str(parse_wheel_filename(self.path.name)[1])

    @property
    def requirement(self) -> str:
        return f"{self.name}{self.extras} @ {self.path.resolve().as_uri()}"
