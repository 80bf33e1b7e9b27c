"""Results and plans, kept in SQLite."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import ColumnElement, insert
from sqlmodel import Session, col, select

from repro.registry.errors import HostFault
from repro.registry.model import Attempt, Conclusion, ConclusionType, Environment, Placement, ReleaseList, Run
from repro.registry.records import Records
from repro.registry.store.database import Database
from repro.registry.store.schema import AttemptRow, EnvironmentRow, NoteRow, PlacementRow, ReleaseListRow
from repro.registry.util import Value, canonical_json, digest_of

_V = TypeVar("_V", bound=Value)
_IMPORTED = "imported"


class Store:
    """Safe to share between threads, and its file between processes."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path)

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
        return self._attempts(col(AttemptRow.run) == run.digest, col(AttemptRow.imported).is_(False))

    def runs_starting_with(self, digest: str) -> list[Run]:
        """Those made here."""
        made_here = col(AttemptRow.imported).is_(False)
        attempts = self._attempts(col(AttemptRow.run).startswith(digest, autoescape=True), made_here)
        return list({attempt.run.digest: attempt.run for attempt in attempts}.values())

    def place(self, placement: Placement) -> None:
        row = _placement_row(placement)
        with self._database.reading() as session:
            stored = session.get(PlacementRow, row.slot)
        if stored is None or stored.body != row.body:
            with self._database.writing() as session:
                session.merge(row)

    def placements(self, code: str) -> list[Placement]:
        with self._database.reading() as session:
            bodies = session.exec(select(PlacementRow.body).where(PlacementRow.code == code))
            return [self._parsed(Placement, body) for body in bodies]

    def codes(self) -> list[str]:
        """The digest of every script that has results."""
        with self._database.reading() as session:
            columns = (AttemptRow.code, PlacementRow.code)
            return sorted({code for column in columns for code in session.exec(select(column).distinct())})

    def records(self, code: str) -> Records:
        """Everything about one script, with the release lists that its placements refer to."""
        placements = self.placements(code)
        lists = [listed for name in {placed.package for placed in placements} for listed in self.release_lists(name)]
        return Records(self._attempts(col(AttemptRow.code) == code), placements, lists)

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

    def release_lists(self, package: str, source: str | None = None) -> list[ReleaseList]:
        query = select(ReleaseListRow.body).where(ReleaseListRow.package == package)
        if source is not None:
            query = query.where(ReleaseListRow.source == source)
        with self._database.reading() as session:
            return [self._parsed(ReleaseList, body) for body in session.exec(query)]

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

    def conclusions(self, model: type[ConclusionType], question: str) -> list[ConclusionType]:
        query = select(NoteRow.body).where(NoteRow.kind == model.KIND, col(NoteRow.key).startswith(question))
        with self._database.reading() as session:
            return [self._parsed(model, body) for body in session.exec(query.order_by(NoteRow.key))]

    def _attempts(self, *conditions: ColumnElement[bool]) -> list[Attempt]:
        joined = col(EnvironmentRow.digest) == AttemptRow.environment
        with self._database.reading() as session, self._parsing(Attempt):
            query = select(AttemptRow.body, EnvironmentRow.body).where(joined, *conditions)
            return _parse_attempts(session.exec(query))

    def _parsed(self, model: type[_V], body: str) -> _V:
        with self._parsing(model):
            return model.model_validate_json(body)

    @contextmanager
    def _parsing(self, model: type[Value]) -> Iterator[None]:
        """Skipping a row could turn a flaky release into a passing one, so damage is an error."""
        try:
            yield
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            kind = model.__name__.lstrip("_")
            raise HostFault(
                f"The results database {self._database.path} is damaged: one of its {kind} rows cannot be read.",
                "Restore it from a backup, or move it aside to start an empty one.",
            ) from error


def _parse_attempts(rows: Iterable[tuple[str, str]]) -> list[Attempt]:
    environments: dict[str, Environment] = {}
    attempts = []
    for body, environment in rows:
        if environment not in environments:
            environments[environment] = Environment.model_validate_json(environment)
        data: dict[str, Any] = json.loads(body)
        data["run"]["environment"] = environments[environment]
        attempts.append(Attempt.model_validate(data))
    return attempts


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
