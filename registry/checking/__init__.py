"""`repro check`: what an upgrade does to the known cases, and to a project."""

from repro.registry.checking.check import Check, Verified, check_upgrade

__all__ = ["Check", "Verified", "check_upgrade"]
