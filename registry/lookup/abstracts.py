"""All that look-ups need of one case. With a cache, its results are read and judged only after they have changed."""

from dataclasses import dataclass, replace
from functools import partial

from repro.registry.cache import LookupCache
from repro.registry.case import Case
from repro.registry.history import Profile, Readings, histories_of, profile_of
from repro.registry.knowledge import known_inputs, records_for
from repro.registry.lookup.clues import Clues, clues_in
from repro.registry.lookup.incompatibilities import other_errors_in
from repro.registry.model import Raised
from repro.registry.records import StoredResults


@dataclass(frozen=True)
class Abstract:
    profile: Profile
    clues: Clues
    other_errors: tuple[tuple[Raised, str], ...]
    """Those of the runs that failed another way, each with the package whose releases were being tried."""


def abstract_of(case: Case, store: StoredResults | None, cache: LookupCache | None) -> Abstract:
    work = partial(_abstract, case, store)
    if cache is None:
        return work()
    found = cache.remembered("abstract", case.id, partial(known_inputs, case, store, cache), work)
    return replace(found, profile=replace(found.profile, case=case))  # Its folder may have moved.


def _abstract(case: Case, store: StoredResults | None) -> Abstract:
    records = records_for(case, store)
    readings = Readings(records, case.table.symptoms)
    profile = profile_of(histories_of(case, records, readings))
    return Abstract(profile, clues_in(case, readings), other_errors_in(readings, case))
