"""Results and plans, kept in SQLite."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import insert
from sqlmodel import Session, col, select

from repro.registry.model import Attempt, Conclusion, Placement, ReleaseList, Run
from repro.registry.records import Records
from repro.registry.store.database import Database
from repro.registry.store.reader import Reader
from repro.registry.store.tables import AttemptRow, EnvironmentRow, NoteRow, PlacementRow, ReleaseListRow
from repro.registry.util import Value, canonical_json, digest_of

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
        with self._database.writing() as session:
            _add_attempts(session, [attempt], imported=False)

    def attempts(self, run: Run) -> list[Attempt]:
        """Those made here. Imported ones are shown, but no search rests on them."""
        return self._attempts("run = ? AND NOT imported", run.digest)

    def runs_starting_with(self, digest: str) -> list[Run]:
        """Those made here."""
        attempts = self._attempts("instr(run, ?) = 1 AND NOT imported", digest.lower())
        return list({attempt.run.digest: attempt.run for attempt in attempts}.values())

    def place(self, placement: Placement) -> None:
        row = _placement_row(placement)
        with self._database.reading() as session:
            stored = session.get(PlacementRow, row.slot)
        if stored is None or stored.body != row.body:
            with self._database.writing() as session:
                session.merge(row)

    def merge(self, records: Records) -> int:
        """Adds results from elsewhere, all or none, replacing nothing. Returns how many attempts were new."""
        with self._database.writing() as session:
            added = _add_attempts(session, records.attempts, imported=True)
            _merge_placements(session, records.placements)
            for listed in records.release_lists:
                known = session.get(ReleaseListRow, (listed.package, _IMPORTED))
                if known is None or self._parsed(ReleaseList, known.body).fetched < listed.fetched:
                    session.merge(_release_list_row(listed, _IMPORTED))
            return added

    def save_release_list(self, listed: ReleaseList, source: str) -> None:
        """`source` is a digest that tells indexes apart."""
        with self._database.writing() as session:
            session.merge(_release_list_row(listed, source))

    def listed_packages(self) -> list[str]:
        """Those that some index was seen to have."""
        query = select(ReleaseListRow.package).where(col(ReleaseListRow.body).contains('"version"')).distinct()
        with self._database.reading() as session:
            return list(session.exec(query))

    def save_note(self, kind: str, key: str, note: Value) -> None:
        with self._database.writing() as session:
            session.merge(NoteRow(kind=kind, key=key, body=canonical_json(note.plain())))

    def note(self, kind: str, key: str, model: type[_V]) -> _V | None:
        with self._database.reading() as session:
            row = session.get(NoteRow, (kind, key))
            return None if row is None else self._parsed(model, row.body)

    def save_conclusion(self, conclusion: Conclusion) -> None:
        self.save_note(conclusion.KIND, conclusion.key, conclusion)


def _add_attempts(session: Session, attempts: Iterable[Attempt], imported: bool) -> int:
    """Returns how many were new. In bulk, since an import may hold a hundred thousand."""
    environments, rows = {}, []
    for attempt in attempts:
        data = attempt.plain()
        row = {"digest": digest_of(data), "run": digest_of(data["run"]), "code": attempt.run.code, "imported": imported}
        environment = data["run"].pop("environment")
        key = digest_of(environment)
        environments[key] = {"digest": key, "body": canonical_json(environment)}
        rows.append(row | {"environment": key, "body": canonical_json(data)})
    if not rows:
        return 0
    connection = session.connection()
    connection.execute(insert(EnvironmentRow).prefix_with("OR IGNORE"), list(environments.values()))
    return connection.execute(insert(AttemptRow).prefix_with("OR IGNORE"), rows).rowcount


def _merge_placements(session: Session, placements: Sequence[Placement]) -> None:
    """One that differs from what its slot holds is kept beside it."""
    stored: dict[str, str] = {}
    for code in {placed.code for placed in placements}:
        stored.update(session.exec(select(PlacementRow.slot, PlacementRow.body).where(PlacementRow.code == code)).all())
    rows = []
    for placement in placements:
        slot, body = placement.slot, canonical_json(placement.plain())
        taken = stored.setdefault(slot, body) != body
        rows.append({"slot": placement.digest if taken else slot, "code": placement.code, "body": body})
    if rows:
        session.connection().execute(insert(PlacementRow).prefix_with("OR IGNORE"), rows)


def _placement_row(placement: Placement) -> PlacementRow:
    return PlacementRow(slot=placement.slot, code=placement.code, body=canonical_json(placement.plain()))


def _release_list_row(listed: ReleaseList, source: str) -> ReleaseListRow:
    return ReleaseListRow(package=listed.package, source=source, body=canonical_json(listed.plain()))
