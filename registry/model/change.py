"""One difference between two environments."""

from dataclasses import dataclass

PYTHON_UNIT = "python"
"""Stands where a package's name would, when it is the Python version that differs."""


@dataclass(frozen=True)
class Change:
    """`old` or `new` is None where the package is absent."""

    package: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        return f"{self.package} {self.old or 'absent'} → {self.new or 'absent'}"
