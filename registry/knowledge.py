"""One view over the user's own results and the published ones."""

from collections.abc import Iterator
from contextlib import contextmanager

from repro.registry.case import Case
from repro.registry.conclusions import all_conclusions
from repro.registry.filesystem import Home
from repro.registry.history import Histories, histories_of
from repro.registry.published import published_records
from repro.registry.records import Records, StoredResults


def records_for(case: Case, store: StoredResults | None) -> Records:
    """What `history_of` needs for any variant of the case. Ask case by case, so that memory stays small."""
    records = published_records(case)
    records.conclusions = all_conclusions(case, store)
    return records if store is None else records + store.records(case.script.digest)


def known_histories(case: Case, store: StoredResults | None) -> Histories:
    return histories_of(case, records_for(case, store))


@contextmanager
def existing_store() -> Iterator[StoredResults | None]:
    """The user's store, if there is one. A look-up should neither create it nor wait for SQLAlchemy to load."""
    path = Home.locate().database
    if not path.exists():
        yield None
        return
    from repro.registry.store import Store

    with Store(path) as store:
        yield store
