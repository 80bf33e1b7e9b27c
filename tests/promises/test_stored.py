"""What a released version stored opens whole, and what it printed is still printed."""

import copy
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from repro.registry.case import load_target
from repro.registry.catalog import load_catalog
from repro.registry.exchange import from_text, to_text
from repro.registry.filesystem import Home
from repro.registry.published import publish, published_records
from repro.registry.records import Records
from repro.runner.host import machine
from tests.promises.stored import HOST, LOOKUPS, QUESTIONS, shown, site_files

STORED = Path(__file__).with_name("version_1")
PRINTED = json.loads((STORED / "printed.json").read_text())


@pytest.fixture
def cases(repro):
    shutil.copytree(STORED / "work", repro.folder, dirs_exist_ok=True)


@pytest.fixture
def database(cases, monkeypatch):
    """On the host and with the index address of the day, since both are in its keys. Nothing can be fetched."""
    path = Home.locate().database
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((STORED / "results.sql").read_text())
    for name, value in HOST.items():
        monkeypatch.setattr(machine, name, lambda value=value: value)
    monkeypatch.setenv("UV_DEFAULT_INDEX", PRINTED["index"])
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("MOOD", "grim")


def less_new_keys(now, released):
    if isinstance(now, dict) and isinstance(released, dict):
        return {key: less_new_keys(value, released[key]) for key, value in now.items() if key in released}
    if isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        return list(map(less_new_keys, now, released))
    return now


def corrected(released):
    """The first release inferred that a workaround passes on 1.3 and 1.4, where the case itself could not be tested."""
    text, data = copy.deepcopy(released["bent"])
    text = text.replace(".OOooO..", ".OO..O..").replace(
        "    1.1 to 1.5  O passes  3 measured, 2 inferred (o)\n",
        "    1.1 to 1.2  O passes\n    1.3 to 1.4  . not run\n    1.5         O passes\n",
    )
    [workaround] = [result for result in data["results"] if result["variant"]]
    verdict = workaround["verdict"].replace("2 releases inferred", "1.3 and 1.4 not run")
    workaround |= {"inferred": {}, "verdict": verdict}
    return released | {"bent": [text, data]}


def test_the_database_shows_and_exports_the_same(repro, database):
    assert less_new_keys(shown(repro), PRINTED["show"]) == corrected(PRINTED["show"])
    assert repro("export").stdout == (STORED / "export.jsonl").read_text()


def test_the_export_shows_the_same_and_loses_nothing(repro, cases):
    repro("import", STORED / "export.jsonl")
    assert less_new_keys(shown(repro), PRINTED["show-imported"]) == corrected(PRINTED["show-imported"])
    assert repro("export").stdout == (STORED / "export.jsonl").read_text()


def test_published_results_open_whole_before_and_after_they_are_published_again(repro, cases):
    """`published/` is what the first release's `publish` made of the export."""
    folder = shutil.copytree(STORED / "published", repro.folder / "cases/results")
    written = from_text("".join(path.read_text() for path in folder.iterdir()), "published")
    measured = [case for case in load_catalog([folder.parent]).cases.values() if not case.table.repository]

    def assert_whole():
        opened = sum(map(published_records, measured), Records())
        assert to_text(opened) == to_text(written)

    assert_whole()
    for case in measured:
        publish(case, Records())
        assert_whole()
    assert (folder / "_shared.jsonl").read_text() == (STORED / "published/_shared.jsonl").read_text()
    (folder / "_shared.jsonl").unlink()
    assert_whole()


@pytest.mark.parametrize("name", [*QUESTIONS, *LOOKUPS])
def test_the_database_gives_the_same_answer_with_no_probe(repro, database, monkeypatch, name):
    # The store holds one rerun of each passing side, where a search now wants more.
    monkeypatch.setattr("repro.runner.search.confirm.RERUNS_WITHOUT", 1)
    command, *arguments = (QUESTIONS | LOOKUPS)[name]
    answer = repro(command, "--json", *arguments, status=1 if name == "check" else 0).json
    released = {key: value for key, value in PRINTED[name].items() if key != "measured"}
    assert less_new_keys(answer, released) == released
    assert repro("export").stdout.count('"attempt"') == (STORED / "export.jsonl").read_text().count('"attempt"')


def test_a_search_that_the_database_answers_does_without_the_slow_imports(repro, database):
    code = f"""
import sys
from repro.cli.main import cli
from repro.runner.host import machine
from repro.runner.search import confirm
confirm.RERUNS_WITHOUT = 1
vars(machine).update({{name: lambda value=value: value for name, value in {HOST}.items()}})
cli({[*QUESTIONS["bisect"]]}, standalone_mode=False)
print(*sys.modules)"""
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True)
    assert "0 probes run now" in done.stdout
    assert not {"sqlalchemy", "yaml", "pathspec"} & set(done.stdout.split())


def test_every_address_of_the_site_is_kept(repro, database):
    assert set(PRINTED["site"]) - set(site_files(repro)) == set()


def test_run_keeps_its_keys(repro, index):
    index.add_history("widget", "pb")
    now, (released,) = repro("run", repro.case(), "--json", status=None).result, PRINTED["run"]["results"]
    assert (released.keys() - now.keys(), released["evidence"].keys() - now["evidence"].keys()) == (set(), set())


def test_the_pytest_driver_is_part_of_stored_keys_and_unchanged(repro):
    target = load_target(repro.folder / repro.script("def test_it(): pass\n", "test_it.py"))
    assert target.script.digest == "dfc2ff89d1608833df3ffc4f"
