import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import create_engine, inspect
from sqlmodel import SQLModel

from repro.registry.errors import HostFault, InputError
from repro.registry.store import Store
from repro.registry.store.database import Database
from repro.registry.store.schema import MIGRATIONS, migrate, schema_version

VERSION_1 = Path(__file__).with_name("store_version_1.sql")


def restored(tmp_path):
    path = tmp_path / "results.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(VERSION_1.read_text())
    return path


def test_a_version_1_database_opens_whole_and_keeps_its_keys(tmp_path):
    with Store(restored(tmp_path)) as store:
        (code,) = store.codes()
        records = store.records(code)
        assert sorted(attempt.evidence.exit_code for attempt in records.attempts) == [0, 1]
        assert sorted((each.release, bool(each.refusal)) for each in records.placements) == [
            ("1.0", False),
            ("1.1", False),
            ("1.2", True),
        ]
        assert {each.run for each in records.placements} - {None} == {
            attempt.run.digest for attempt in records.attempts
        }
        assert all(store.attempts(attempt.run) == [attempt] for attempt in records.attempts)


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    Store(tmp_path / "migrated").close()

    def shape(name):
        engine = create_engine(f"sqlite:///{tmp_path / name}")
        if name == "declared":
            SQLModel.metadata.create_all(engine)
        inspector = inspect(engine)
        found = {t: (str(inspector.get_columns(t)), inspector.get_indexes(t)) for t in inspector.get_table_names()}
        engine.dispose()
        return found

    assert shape("migrated") == shape("declared")


def test_a_migration_applies_whole_or_not_at_all(tmp_path):
    database = Database(restored(tmp_path))
    step = "ALTER TABLE attempt ADD COLUMN extra VARCHAR"
    with pytest.raises(HostFault), database.writing() as session:
        migrate(session.connection(), [*MIGRATIONS, (step, "NOT SQL")])
    with database.writing() as session:
        migrate(session.connection(), [*MIGRATIONS, (step,)])
        assert schema_version(session.connection()) == len(MIGRATIONS) + 1
        assert session.connection().exec_driver_sql("SELECT count(*) FROM attempt").scalar() == 2
    database.close()
    with pytest.raises(InputError, match="schema version"):
        Store(database.path)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "results.sqlite"
    path.write_text("my notes" * 100)
    with pytest.raises(HostFault, match="not a database"):
        Store(path)
    assert path.read_text() == "my notes" * 100
