"""Moving every package of a project as far as its tests allow."""

from repro.runner.upgrading.result import HeldPackage, LimitedPackage, ProvenUpgrade
from repro.runner.upgrading.taking import install_command
from repro.runner.upgrading.upgrade import upgrade_project
from repro.runner.upgrading.writing import PinsFile

__all__ = ["HeldPackage", "LimitedPackage", "PinsFile", "ProvenUpgrade", "install_command", "upgrade_project"]
