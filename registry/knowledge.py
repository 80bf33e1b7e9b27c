"""One view over the user's own results and the published ones."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from repro.registry.cache import LookupCache
from repro.registry.case import Case
from repro.registry.conclusions import all_conclusions, conclusion_inputs
from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.history import Histories, histories_of
from repro.registry.published import (
    CODE_CHANGED,
    published_inputs,
    published_records,
    published_text,
    stale_published,
)
from repro.registry.records import Records, StoredResults
from repro.registry.store.reader import open_reader


def records_for(case: Case, store: StoredResults | None) -> Records:
    """What `history_of` needs for any variant of the case. Ask case by case, so that memory stays small."""
    records = published_records(case)
    records.conclusions = all_conclusions(case, store)
    return records if store is None else records + store.records(case.script.digest)


def known_inputs(case: Case, store: StoredResults | None, cache: LookupCache) -> list[bytes]:
    """All that `records_for` reads, and the case itself."""
    stored = store.record_rows(case.script.digest, case.package) if store else b""
    written = [case.id.encode(), case.script.source.encode()]
    return [*written, *published_inputs(case, cache), stored, *conclusion_inputs(case, store)]


def known_histories(case: Case, store: StoredResults | None) -> Histories:
    return histories_of(case, records_for(case, store))


def known_text(case: Case, store: StoredResults | None) -> str:
    """The results as they are stored. A word of ASCII letters and digits that is not here is in none of them."""
    return published_text(case) + (store.attempts_text(case.script.digest) if store else "")


def why_unmeasured(case: Case, store: StoredResults | None) -> list[str]:
    """Why the results that a case once had no longer count. Empty if it has no such results."""
    known = {placed.code for placed in published_records(case).placements} | set(store.codes() if store else ())
    if known & (_respaced_digests(case) - {case.script.digest}):
        return ["the final newline or trailing spaces of its code have changed since it was measured"]
    return [
        f"{reason}, if only in its spacing or comments" if reason == CODE_CHANGED else reason
        for reason in stale_published(case)
    ]


def _respaced_digests(case: Case) -> set[str]:
    """Of the code as it may have been before an editor saved it."""
    source = case.script.source
    bodies = (source.rstrip("\n"), "\n".join(line.rstrip() for line in source.rstrip().split("\n")))
    return {replace(case.script, source=body + end).digest for body in bodies for end in ("", "\n", "\n\n")}


def unreadable_results(cases: Iterable[Case]) -> dict[str, InputError]:
    """By id, the cases whose published results cannot be read."""
    errors = {}
    for case in cases:
        try:
            records_for(case, None)
        except InputError as error:
            errors[case.id] = error
    return errors


@contextmanager
def existing_store() -> Iterator[StoredResults | None]:
    """The user's store, if there is one. A look-up should neither create it nor wait for SQLAlchemy to load."""
    path = Home.locate().database
    if not path.exists():
        yield None
        return
    with open_reader(path) as reader:
        if reader:
            yield reader
            return
    from repro.registry.store import Store

    with Store(path) as store:
        yield store
