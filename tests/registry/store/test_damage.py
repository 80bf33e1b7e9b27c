import sqlite3
from contextlib import closing

import pytest

from repro.registry.filesystem import Home
from repro.registry.store import Store
from tests.histories import results, write_case


@pytest.mark.parametrize("table", ["attempt", "environment", "placement", "release_list"])
@pytest.mark.parametrize("body", ["{cut sho", "[]", "{}", b"\xff"])
def test_a_damaged_row_is_an_error_that_names_the_database(repro, table, body):
    case, path = write_case(repro.folder / "cases"), Home.locate().database
    with Store(path) as store:
        store.merge(results(case, "pB"))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"UPDATE {table} SET body = ?", [body])
    assert f"{path} is damaged" in repro("list", "--cases", "cases", status=4).stderr


def test_a_look_up_refuses_the_database_of_a_newer_version(repro):
    path = Home.locate().database
    Store(path).close()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    assert "version 999" in repro("find", "--text", "TypeError: bent", status=2).stderr


def test_a_look_up_names_a_file_that_is_no_database(repro):
    path = Home.locate().database
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("These are my notes, and no database.")
    assert str(path) in repro("find", "--text", "TypeError: bent", status=4).stderr
