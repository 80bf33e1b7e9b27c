"""Probes as forks of a process that has already imported torch."""
