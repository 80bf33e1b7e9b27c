"""The store's writes. Importing this loads SQLAlchemy."""

from collections.abc import Iterable, Sequence

from sqlalchemy import insert
from sqlmodel import Session, select

from repro.registry.model import Attempt, Placement, ReleaseList
from repro.registry.store.tables import AttemptRow, EnvironmentRow, NoteRow, PlacementRow, ReleaseListRow
from repro.registry.util import Value, canonical_json, digest_of


class Writer:
    """For one transaction."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def add_attempts(self, attempts: Iterable[Attempt], imported: bool) -> int:
        """Returns how many were new. In bulk, since an import may hold a hundred thousand."""
        environments, rows = {}, []
        for attempt in attempts:
            data = attempt.plain()
            row = {
                "digest": digest_of(data),
                "run": digest_of(data["run"]),
                "code": attempt.run.code,
                "imported": imported,
            }
            environment = data["run"].pop("environment")
            key = digest_of(environment)
            environments[key] = {"digest": key, "body": canonical_json(environment)}
            rows.append(row | {"environment": key, "body": canonical_json(data)})
        if not rows:
            return 0
        connection = self._session.connection()
        connection.execute(insert(EnvironmentRow).prefix_with("OR IGNORE"), list(environments.values()))
        return connection.execute(insert(AttemptRow).prefix_with("OR IGNORE"), rows).rowcount

    def merge_placements(self, placements: Sequence[Placement]) -> None:
        """One that differs from what its slot holds is kept beside it."""
        stored: dict[str, str] = {}
        for code in {placed.code for placed in placements}:
            stored.update(
                self._session.exec(select(PlacementRow.slot, PlacementRow.body).where(PlacementRow.code == code)).all()
            )
        rows = []
        for placement in placements:
            slot, body = placement.slot, canonical_json(placement.plain())
            taken = stored.setdefault(slot, body) != body
            rows.append({"slot": placement.digest if taken else slot, "code": placement.code, "body": body})
        if rows:
            self._session.connection().execute(insert(PlacementRow).prefix_with("OR IGNORE"), rows)

    def place(self, placement: Placement) -> None:
        self._session.merge(
            PlacementRow(slot=placement.slot, code=placement.code, body=canonical_json(placement.plain()))
        )

    def save_release_list(self, listed: ReleaseList, source: str) -> None:
        self._session.merge(ReleaseListRow(package=listed.package, source=source, body=canonical_json(listed.plain())))

    def release_list_body(self, package: str, source: str) -> str | None:
        row = self._session.get(ReleaseListRow, (package, source))
        return row.body if row else None

    def save_note(self, kind: str, key: str, note: Value) -> None:
        self._session.merge(NoteRow(kind=kind, key=key, body=canonical_json(note.plain())))
