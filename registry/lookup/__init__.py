"""`repro find`: from a traceback, a report or a few words to the cases that it may be."""

from repro.registry.lookup.cases import find_cases, load_profiles, look_up

__all__ = ["find_cases", "load_profiles", "look_up"]
