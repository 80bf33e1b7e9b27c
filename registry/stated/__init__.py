"""Environments as people state them: installed, locked, listed or pasted."""

from repro.registry.stated.environment import LeftOut, StatedEnvironment
from repro.registry.stated.project_locks import LOCK_FILES
from repro.registry.stated.sources import NothingStated, current_environment, parse_environment, read_environment

__all__ = [
    "LOCK_FILES",
    "LeftOut",
    "NothingStated",
    "StatedEnvironment",
    "current_environment",
    "parse_environment",
    "read_environment",
]
