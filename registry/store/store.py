"""Results and plans, kept in SQLite."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from repro.registry.model import Attempt, Conclusion, Placement, ReleaseList, Run
from repro.registry.records import Records
from repro.registry.store.database import Database
from repro.registry.store.reader import Reader
from repro.registry.util import Value, canonical_json

if TYPE_CHECKING:
    from repro.registry.store.writer import Writer

_V = TypeVar("_V", bound=Value)
_IMPORTED = "imported"


class Store(Reader):
    """Safe to share between threads, and its file between processes."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path)
        super().__init__(path, self._database.rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def add_attempt(self, attempt: Attempt) -> None:
        with self._writing() as writer:
            writer.add_attempts([attempt], imported=False)

    def attempts(self, run: Run) -> list[Attempt]:
        """Those made here. Imported ones are shown, but no search rests on them."""
        return self._attempts("run = ? AND NOT imported", run.digest)

    def runs_starting_with(self, digest: str) -> list[Run]:
        """Those made here."""
        attempts = self._attempts("instr(run, ?) = 1 AND NOT imported", digest.lower())
        return list({attempt.run.digest: attempt.run for attempt in attempts}.values())

    def place(self, placement: Placement) -> None:
        stored = self._column("SELECT body FROM placement WHERE slot = ?", placement.slot)
        if stored != [canonical_json(placement.plain())]:
            with self._writing() as writer:
                writer.place(placement)

    def merge(self, records: Records) -> int:
        """Adds results from elsewhere, all or none, replacing nothing. Returns how many attempts were new."""
        with self._writing() as writer:
            added = writer.add_attempts(records.attempts, imported=True)
            writer.merge_placements(records.placements)
            for listed in records.release_lists:
                known = writer.release_list_body(listed.package, _IMPORTED)
                if known is None or self._parsed(ReleaseList, known).fetched < listed.fetched:
                    writer.save_release_list(listed, _IMPORTED)
            return added

    def save_release_list(self, listed: ReleaseList, source: str) -> None:
        """`source` is a digest that tells indexes apart."""
        with self._writing() as writer:
            writer.save_release_list(listed, source)

    def listed_packages(self) -> list[str]:
        """Those that some index was seen to have."""
        return self._column("SELECT DISTINCT package FROM release_list WHERE instr(body, ?)", '"version"')

    def save_note(self, kind: str, key: str, note: Value) -> None:
        with self._writing() as writer:
            writer.save_note(kind, key, note)

    def note(self, kind: str, key: str, model: type[_V]) -> _V | None:
        return next(iter(self._values(model, 'SELECT body FROM note WHERE kind = ? AND "key" = ?', kind, key)), None)

    def save_conclusion(self, conclusion: Conclusion) -> None:
        self.save_note(conclusion.KIND, conclusion.key, conclusion)

    @contextmanager
    def _writing(self) -> Iterator["Writer"]:
        from repro.registry.store.writer import Writer  # Slow to import, and a repeated search writes nothing.

        with self._database.writing() as session:
            yield Writer(session)
