"""The command with which a user takes a proven set of versions."""

import os
from pathlib import Path

from repro.registry.model import python_fits
from repro.registry.stated import read_environment
from repro.registry.stated.declared import read_declaration
from repro.runner.upgrading.result import ProvenUpgrade


def install_command(result: ProvenUpgrade, root: Path, written: Path | None) -> list[str]:
    pins = {change.package: change.new for change in result.changes if change.new}
    # A lock keeps what is not named, but pip takes the newest of what it lacks.
    pins |= {held.package: held.version for held in result.held}
    if Path(result.origin).name == "uv.lock":
        # A lock is for every Python that the project allows, and these releases may have dropped the older ones.
        major, minor = result.python.split(".")
        operator = "<=" if python_fits(read_declaration(root).requires_python, f"{major}.{int(minor) - 1}") else "=="
        elsewhere = [] if root == Path.cwd() else ["--project", os.path.relpath(root)]
        return ["uv", "lock", *elsewhere, *(word for name in pins for word in ("-P", name + operator + pins[name]))]
    if written and read_environment(written).packages.keys() >= result.packages.keys():
        return ["pip", "install", "-r", str(written)]
    return ["pip", "install", *(f"{name}=={version}" for name, version in pins.items())]
