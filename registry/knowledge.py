"""One view over the user's own results and the published ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from repro.registry.case import Case
from repro.registry.conclusions import all_conclusions
from repro.registry.filesystem import Home
from repro.registry.published import published_records
from repro.registry.records import Records

if TYPE_CHECKING:
    from repro.registry.store import Store


def records_for(case: Case, store: "Store | None") -> Records:
    """What `history_of` needs for any variant of the case. Ask case by case, so that memory stays small."""
    records = published_records(case)
    records.conclusions = all_conclusions(case, store)
    return records if store is None else records + store.records(case.script.digest)


@contextmanager
def existing_store() -> Iterator["Store | None"]:
    """The user's store, if there is one. A look-up should neither create it nor wait for SQLAlchemy to load."""
    path = Home.locate().database
    if not path.exists():
        yield None
        return
    from repro.registry.store import Store

    with Store(path) as store:
        yield store
