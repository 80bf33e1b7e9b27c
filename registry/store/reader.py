"""The queries that look-ups make. They are plain SQL, so that reading need not wait for SQLAlchemy to load."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from repro.registry.errors import HostFault
from repro.registry.model import Attempt, Conclusion, ConclusionType, Environment, Placement, ReleaseList
from repro.registry.records import Records
from repro.registry.store.schema import MIGRATIONS
from repro.registry.util import Value

BUSY_SECONDS = 120

_ATTEMPTS = "SELECT attempt.body, environment.body FROM attempt JOIN environment ON environment.digest = environment"
_PLACEMENTS = "SELECT body FROM placement WHERE code = ?"
_RELEASE_LISTS = "SELECT body FROM release_list WHERE package = ?"
_CONCLUSIONS = 'SELECT body FROM note WHERE kind = ? AND instr("key", ?) = 1 ORDER BY "key"'

_V = TypeVar("_V", bound=Value)
Rows = Callable[[str, tuple[str, ...]], Sequence[Sequence[Any]]]
"""Runs a query with those parameters."""


@contextmanager
def open_reader(path: Path) -> Iterator["Reader | None"]:
    """For one thread. None if the database has another schema version, which only a `Store` can deal with."""

    def rows(query: str, parameters: tuple[str, ...]) -> Sequence[Sequence[Any]]:
        with database_faults(path):
            return connection.execute(query, parameters).fetchall()

    with database_faults(path):
        connection = sqlite3.connect(path, timeout=BUSY_SECONDS)
    with closing(connection):
        yield Reader(path, rows) if rows("PRAGMA user_version", ())[0][0] == len(MIGRATIONS) else None


@contextmanager
def database_faults(path: Path, *wrappers: type[Exception]) -> Iterator[None]:
    faults: tuple[type[Exception], ...] = (sqlite3.Error, OSError, *wrappers)
    try:
        yield
    except faults as error:
        raise HostFault(
            f"Cannot use the results database {path}: {getattr(error, 'orig', error)}.",
            "Check the disk, its quota and the file's permissions, or point REPRO_HOME at another folder.",
        ) from error


class Reader:
    def __init__(self, path: Path, rows: Rows) -> None:
        self.path = path
        self._rows = rows

    def codes(self) -> list[str]:
        """The digest of every script that has results."""
        return self._column("SELECT code FROM attempt UNION SELECT code FROM placement ORDER BY code")

    def attempts_text(self, code: str) -> str:
        """The attempts of one script, unparsed."""
        return "\n".join(self._column("SELECT CAST(body AS TEXT) FROM attempt WHERE code = ?", code))

    def placements(self, code: str) -> list[Placement]:
        return self._values(Placement, _PLACEMENTS, code)

    def results(self, code: str) -> Records:
        """The attempts and placements of one script."""
        placements = self.placements(code)  # First, since an attempt is stored before its placement.
        return Records(self._attempts("code = ?", code), placements)

    def records(self, code: str) -> Records:
        """Everything about one script, with the release lists that its placements refer to."""
        records = self.results(code)
        for package in {placed.package for placed in records.placements}:
            records.release_lists += self.release_lists(package)
        return records

    def release_lists(self, package: str, source: str | None = None) -> list[ReleaseList]:
        if source is None:
            return self._values(ReleaseList, _RELEASE_LISTS, package)
        return self._values(ReleaseList, f"{_RELEASE_LISTS} AND source = ?", package, source)

    def conclusions(self, model: type[ConclusionType], question: str) -> list[ConclusionType]:
        return self._values(model, _CONCLUSIONS, model.KIND, question)

    def record_rows(self, code: str, package: str) -> bytes:
        """What `records` says of one script and package, unparsed. Empty if the script has no results."""
        placements, attempts = self._rows(_PLACEMENTS, (code,)), self._rows(f"{_ATTEMPTS} WHERE code = ?", (code,))
        return _joined([*placements, *attempts, *(self._rows(_RELEASE_LISTS, (package,)) if placements else ())])

    def conclusion_rows(self, model: type[Conclusion], question: str) -> bytes:
        return _joined(self._rows(_CONCLUSIONS, (model.KIND, question)))

    def _attempts(self, condition: str, *parameters: str) -> list[Attempt]:
        rows = self._rows(f"{_ATTEMPTS} WHERE {condition}", parameters)
        with self._parsing(Attempt):
            return _parse_attempts(rows)

    def _column(self, query: str, *parameters: str) -> list[str]:
        return [row[0] for row in self._rows(query, parameters)]

    def _values(self, model: type[_V], query: str, *parameters: str) -> list[_V]:
        return [self._parsed(model, body) for body in self._column(query, *parameters)]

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
                f"The results database {self.path} is damaged: one of its {kind} rows cannot be read.",
                "Restore it from a backup, or move it aside to start an empty one.",
            ) from error


def _joined(rows: Iterable[Sequence[Any]]) -> bytes:
    return "".join(f"{cell}\0" for row in rows for cell in row).encode()


def _parse_attempts(rows: Iterable[Sequence[str]]) -> list[Attempt]:
    environments: dict[str, Environment] = {}
    attempts = []
    for body, environment in rows:
        if environment not in environments:
            environments[environment] = Environment.model_validate_json(environment)
        data: dict[str, Any] = json.loads(body)
        data["run"]["environment"] = environments[environment]
        attempts.append(Attempt.model_validate(data))
    return attempts
