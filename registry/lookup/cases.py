"""The questions that need every case at once. Results are read one case at a time, so that memory stays small."""

from collections.abc import Iterable
from dataclasses import dataclass

from repro.registry.case import Case
from repro.registry.history import Profile, profile_of
from repro.registry.knowledge import known_histories, known_readings
from repro.registry.lookup.clues import clues_in
from repro.registry.lookup.matching import Basis, find_matches
from repro.registry.records import StoredResults


@dataclass(frozen=True)
class FoundCase:
    profile: Profile
    basis: Basis
    elsewhere: bool = False


def load_profiles(cases: Iterable[Case], store: StoredResults | None = None) -> list[Profile]:
    return [profile_of(known_histories(case, store)) for case in cases]


def find_cases(text: str, cases: Iterable[Case], store: StoredResults | None = None) -> list[FoundCase]:
    """The cases that a traceback, a report or a few words may be about, best first."""
    by_id = {case.id: case for case in cases}
    clues = [clues_in(case, known_readings(case, store)) for case in by_id.values()]
    return [
        FoundCase(profile_of(known_histories(by_id[match.case], store)), match.basis, match.elsewhere)
        for match in find_matches(text, clues)
    ]
