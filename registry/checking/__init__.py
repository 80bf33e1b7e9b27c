"""`repro check`: what an upgrade does to the known cases."""

from repro.registry.checking.check import Check, Verified, check_upgrade

__all__ = ["Check", "Verified", "check_upgrade"]
