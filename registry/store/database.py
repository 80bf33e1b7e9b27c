"""SQLite, set up so that many processes can share one file and lose no write."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, create_engine

from repro.registry.filesystem import is_network_filesystem
from repro.registry.store.reader import BUSY_SECONDS, database_faults
from repro.registry.store.schema import MIGRATIONS, migrate, schema_version


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None, "check_same_thread": False},
            max_overflow=-1,
        )
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(writes=True)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        with database_faults(self.path, DBAPIError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Changing the journal mode ignores the busy timeout, so first starts take turns.
            with FileLock(f"{self.path}.lock"):
                # WAL needs memory shared between processes, which two hosts do not have.
                mode = "delete" if is_network_filesystem(self.path.parent) else "wal"
                with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as plain:
                    plain.execute(f"PRAGMA journal_mode = {mode}")
                with self._engine.connect() as connection:
                    current = schema_version(connection) == len(MIGRATIONS)
                if not current:
                    with self._writer.begin() as connection:
                        migrate(connection)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with database_faults(self.path, DBAPIError), Session(self._engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with database_faults(self.path, DBAPIError), Session(self._writer) as session, session.begin():
            yield session

    def rows(self, query: str, parameters: tuple[str, ...]) -> Sequence[Sequence[Any]]:
        with self.reading() as session:
            return session.connection().exec_driver_sql(query, parameters).all()

    def close(self) -> None:
        self._engine.dispose()


def _begin(connection: Connection) -> None:
    # A deferred transaction that reads and then writes fails at once if another process wrote in between.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")
