"""All that look-ups need of one case. With a cache, its results are read and judged only after they have changed."""

from dataclasses import dataclass, replace
from functools import partial

from repro.registry.cache import LookupCache
from repro.registry.case import Case
from repro.registry.history import Profile, Readings, histories_of, profile_of
from repro.registry.knowledge import known_inputs, records_for
from repro.registry.lookup.clues import Clues, clues_in
from repro.registry.lookup.other_failures import FailingSeries, failing_series
from repro.registry.records import StoredResults


@dataclass(frozen=True)
class Abstract:
    profile: Profile
    clues: Clues
    failing: tuple[FailingSeries, ...]


def abstract_of(case: Case, store: StoredResults | None, cache: LookupCache | None) -> Abstract:
    work = partial(_abstract, case, store)
    if cache is None:
        return work()
    return _of(case, cache.remembered(Abstract, case.id, partial(known_inputs, case, store, cache), work))


def cached_abstract(case: Case, store: StoredResults | None, cache: LookupCache | None) -> Abstract | None:
    found = cache.recalled(Abstract, case.id, partial(known_inputs, case, store, cache)) if cache else None
    return found and _of(case, found)


def _of(case: Case, abstract: Abstract) -> Abstract:
    """The case's folder may have moved since it was cached."""
    return replace(abstract, profile=replace(abstract.profile, case=case))


def _abstract(case: Case, store: StoredResults | None) -> Abstract:
    records = records_for(case, store)
    readings = Readings(records, case.table.symptoms)
    profile = profile_of(histories_of(case, records, readings))
    return Abstract(profile, clues_in(case, readings), tuple(failing_series(readings, case.script.digest)))
