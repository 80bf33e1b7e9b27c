"""Environments as people state them: installed, locked, listed or pasted."""

from repro.registry.stated.environment import LeftOut, StatedEnvironment
from repro.registry.stated.sources import current_environment, parse_environment, read_environment

__all__ = ["LeftOut", "StatedEnvironment", "current_environment", "parse_environment", "read_environment"]
