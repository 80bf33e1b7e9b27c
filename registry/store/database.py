"""SQLite, set up so that many processes can share one file and lose no write."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from repro.registry.filesystem import is_network_filesystem
from repro.registry.store.reader import BUSY_SECONDS, database_faults
from repro.registry.store.schema import MIGRATIONS, migrate

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine
    from sqlmodel import Session

_CONNECTING: dict[str, Any] = {"timeout": BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}


class Database:
    """SQLAlchemy is loaded at the first write, since that takes longer than a search whose results are all stored."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._reader: sqlite3.Connection | None = None
        self._engine: Engine | None = None
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        with database_faults(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Changing the journal mode ignores the busy timeout, so first starts take turns.
            with FileLock(f"{self.path}.lock"):
                # WAL needs memory shared between processes, which two hosts do not have.
                self.rows(f"PRAGMA journal_mode = {'delete' if is_network_filesystem(self.path.parent) else 'wal'}", ())
                if self.rows("PRAGMA user_version", ())[0][0] != len(MIGRATIONS):
                    with self.writing() as session:
                        migrate(session.connection())

    @contextmanager
    def writing(self) -> Iterator["Session"]:
        from sqlalchemy.exc import DBAPIError
        from sqlmodel import Session

        with self._lock:
            engine = self._engine = self._engine or _engine_for(self.path)
        with database_faults(self.path, DBAPIError), Session(engine) as session, session.begin():
            yield session

    def rows(self, query: str, parameters: tuple[str, ...]) -> Sequence[Sequence[Any]]:
        with self._lock, database_faults(self.path):
            self._reader = self._reader or sqlite3.connect(self.path, **_CONNECTING)
            return self._reader.execute(query, parameters).fetchall()

    def close(self) -> None:
        with self._lock:
            if self._engine:
                self._engine.dispose()
            if self._reader:
                self._reader.close()
                self._reader = None


def _engine_for(path: Path) -> "Engine":
    from sqlalchemy import URL, create_engine, event

    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=_CONNECTING, max_overflow=-1)
    event.listen(engine, "begin", _begin)
    return engine


def _begin(connection: "Connection") -> None:
    # A deferred transaction that reads and then writes fails at once if another process wrote in between.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
