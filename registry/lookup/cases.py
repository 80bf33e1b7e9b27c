"""The questions that need every case at once. Results are read one case at a time, so that memory stays small."""

from collections.abc import Iterable
from dataclasses import dataclass

from repro.registry.case import Case
from repro.registry.history import Profile, Readings, profile_of
from repro.registry.knowledge import known_histories, known_readings, known_text
from repro.registry.lookup.clues import Clues, clues_in
from repro.registry.lookup.incompatibilities import Incompatibility, incompatibilities_in
from repro.registry.lookup.matching import Basis, Pasted, find_matches
from repro.registry.lookup.wording import PastedErrors
from repro.registry.records import StoredResults


@dataclass(frozen=True)
class FoundCase:
    profile: Profile
    basis: Basis
    elsewhere: bool = False


@dataclass(frozen=True)
class Lookup:
    """Each best first."""

    cases: list[FoundCase]
    incompatibilities: list[Incompatibility]


def load_profiles(cases: Iterable[Case], store: StoredResults | None = None) -> list[Profile]:
    return [profile_of(known_histories(case, store)) for case in cases]


def find_cases(text: str, cases: Iterable[Case], store: StoredResults | None = None) -> list[FoundCase]:
    """The cases that a traceback, a report or a few words may be about, best first."""
    return _look_up(Pasted(text), PastedErrors(Pasted("")), cases, store).cases


def look_up(text: str, cases: Iterable[Case], store: StoredResults | None = None, is_error: bool = False) -> Lookup:
    """The cases that a text may be about, and the other measured runs that failed with its error.

    `is_error` is for a text that is known to be an error though it names no exception, such as a shell's.
    """
    pasted = Pasted(text, is_error)
    return _look_up(pasted, PastedErrors(pasted), cases, store)


def _look_up(pasted: Pasted, errors: PastedErrors, cases: Iterable[Case], store: StoredResults | None) -> Lookup:
    """`errors` are those to seek among the runs that failed another way."""
    by_id = {case.id: case for case in cases}
    clues = {}
    measured: list[Incompatibility] = []
    for case in by_id.values():
        results = known_text(case, store)
        may_match, may_have_seen = pasted.may_match(case.table.symptoms, results), errors.may_be_in(results)
        if may_match or may_have_seen:
            readings = known_readings(case, store)
            clues[case.id] = clues_in(case, readings)
            measured += incompatibilities_in(errors, readings, case) if may_have_seen else ()
    if store and errors:
        for code in sorted(set(store.codes()) - {case.script.digest for case in by_id.values()}):
            if errors.may_be_in(store.attempts_text(code)):
                measured += incompatibilities_in(errors, Readings(store.results(code), ()), None)
    return Lookup(_found_cases(pasted, by_id, clues, store), sorted(measured, key=lambda found: found.rank))


def _found_cases(
    pasted: Pasted, cases: dict[str, Case], clues: dict[str, Clues], store: StoredResults | None
) -> list[FoundCase]:
    """`clues` holds those of every case whose error the text may show."""
    matches = [match for known in clues.values() if (match := pasted.error_match(known))]
    if len(matches) > 1 or not (matches or pasted.shows_an_error):
        # Words decide, and what a word weighs depends on every case.
        every = [clues.get(case.id) or clues_in(case, known_readings(case, store)) for case in cases.values()]
        matches = find_matches(pasted, every)
    return [
        FoundCase(profile_of(known_histories(cases[match.case], store)), match.basis, match.elsewhere)
        for match in matches
    ]
