"""The steps that build the store's tables. A released step is never edited: a change is a new step."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from repro.registry.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

Migration = Sequence[str]

MIGRATIONS: Sequence[Migration] = (
    (
        "CREATE TABLE environment (digest VARCHAR NOT NULL PRIMARY KEY, body VARCHAR NOT NULL)",
        "CREATE TABLE attempt (digest VARCHAR NOT NULL PRIMARY KEY, run VARCHAR NOT NULL, code VARCHAR NOT NULL,"
        " environment VARCHAR NOT NULL, imported BOOLEAN NOT NULL, body VARCHAR NOT NULL)",
        "CREATE INDEX ix_attempt_run ON attempt (run)",
        "CREATE INDEX ix_attempt_code ON attempt (code)",
        "CREATE TABLE placement (slot VARCHAR NOT NULL PRIMARY KEY, code VARCHAR NOT NULL, body VARCHAR NOT NULL)",
        "CREATE INDEX ix_placement_code ON placement (code)",
        "CREATE TABLE release_list (package VARCHAR NOT NULL, source VARCHAR NOT NULL, body VARCHAR NOT NULL,"
        " PRIMARY KEY (package, source))",
        'CREATE TABLE note (kind VARCHAR NOT NULL, "key" VARCHAR NOT NULL, body VARCHAR NOT NULL,'
        ' PRIMARY KEY (kind, "key"))',
    ),
)


def schema_version(connection: "Connection") -> int:
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def migrate(connection: "Connection", migrations: Sequence[Migration] = MIGRATIONS) -> None:
    """Call within a write transaction: the version rolls back with the steps if one fails."""
    version = schema_version(connection)
    if version > len(migrations):
        raise InputError(
            f"{connection.engine.url.database} has schema version {version}, and this repro knows {len(migrations)}.",
            "Upgrade repro, or point REPRO_HOME at another folder.",
        )
    for migration in migrations[version:]:
        for statement in migration:
            connection.exec_driver_sql(statement)
    connection.exec_driver_sql(f"PRAGMA user_version = {len(migrations)}")
