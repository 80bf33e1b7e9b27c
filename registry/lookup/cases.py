"""The questions that need every case at once. Results are read one case at a time, so that memory stays small."""

from collections.abc import Iterable
from dataclasses import dataclass

from repro.registry.cache import LookupCache
from repro.registry.case import Case
from repro.registry.history import Profile, Readings
from repro.registry.knowledge import known_text
from repro.registry.lookup.abstracts import Abstract, abstract_of, cached_abstract
from repro.registry.lookup.clues import headline_of
from repro.registry.lookup.fragments import Fragment
from repro.registry.lookup.incompatibilities import Incompatibility, incompatibilities_in
from repro.registry.lookup.matching import Basis, Pasted, find_matches, release_named
from repro.registry.lookup.other_failures import failing_series
from repro.registry.lookup.terms import words_of
from repro.registry.lookup.wording import PastedErrors
from repro.registry.records import StoredResults


@dataclass(frozen=True)
class FoundCase:
    profile: Profile
    basis: Basis
    elsewhere: bool = False
    tied: bool = False
    everyday: bool = False

    @property
    def is_firm(self) -> bool:
        return self.basis != "words" and not self.elsewhere


@dataclass(frozen=True)
class Lookup:
    """Each best first."""

    cases: list[FoundCase]
    incompatibilities: list[Incompatibility]
    release: tuple[str, str] | None = None
    """The package and the version, if the text is no more than that. The package is empty if it names none."""


def load_profiles(
    cases: Iterable[Case], store: StoredResults | None = None, cache: LookupCache | None = None
) -> list[Profile]:
    return [abstract_of(case, store, cache).profile for case in cases]


def find_cases(text: str, cases: Iterable[Case], store: StoredResults | None = None) -> list[FoundCase]:
    """The cases that a traceback, a report or a few words may be about, best first."""
    return _look_up(Pasted(text), PastedErrors(Pasted("")), cases, store, None).cases


def look_up(
    text: str,
    cases: Iterable[Case],
    store: StoredResults | None = None,
    is_error: bool = False,
    cache: LookupCache | None = None,
) -> Lookup:
    """The cases that a text may be about, and the other measured runs that failed with its error.

    `is_error` is for a text that is known to be an error though it names no exception, such as a shell's.
    """
    pasted = Pasted(text, is_error)
    return _look_up(pasted, PastedErrors(pasted), cases, store, cache)


def _look_up(
    pasted: Pasted, errors: PastedErrors, cases: Iterable[Case], store: StoredResults | None, cache: LookupCache | None
) -> Lookup:
    """`errors` are those to seek among the runs that failed another way."""
    by_id = {case.id: case for case in cases}
    abstracts: dict[str, Abstract] = {}
    if release := release_named(pasted.whole, {case.package for case in by_id.values()}):
        return Lookup([], [], release)
    measured: list[Incompatibility] = []
    fragment = Fragment(pasted.gist) if pasted.shows_an_error and pasted.may_match_by_words else None
    for case in by_id.values():
        if (abstract := cached_abstract(case, store, cache)) is None:
            results = known_text(case, store)
            may_match = pasted.may_match(case.table.symptoms, results) or errors.may_be_in(results)
            may_match = may_match or pasted.opens_as(" ".join(words_of(case.table.title)))
            if not (may_match or (fragment and fragment.may_be_in(results, headline_of(case)))):
                continue
            abstract = abstract_of(case, store, cache)
        abstracts[case.id] = abstract
        measured += incompatibilities_in(errors, abstract.failing, case)
    if store and errors:
        for code in sorted(set(store.codes()) - {case.script.digest for case in by_id.values()}):
            if errors.may_be_in(store.attempts_text(code)):
                measured += incompatibilities_in(errors, failing_series(Readings(store.results(code), ()), code), None)
    matches = [match for abstract in abstracts.values() if (match := pasted.error_match(abstract.clues))]
    if len(matches) > 1 or not (matches or pasted.shows_an_error):
        # Words decide, and what a word weighs depends on every case.
        abstracts = {name: abstracts.get(name) or abstract_of(case, store, cache) for name, case in by_id.items()}
    matches = find_matches(pasted, [abstract.clues for abstract in abstracts.values()])
    found = [
        FoundCase(abstracts[match.case].profile, match.basis, match.elsewhere, match.tied, match.everyday)
        for match in matches
    ]
    return Lookup(found, sorted(measured, key=lambda seen: seen.rank))
