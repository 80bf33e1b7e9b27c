import pytest

from repro.registry.exchange import from_text, to_text
from repro.registry.filesystem import Home
from repro.registry.store import Store
from tests.histories import results, write_case


@pytest.fixture
def moving_to(repro, monkeypatch):
    def move(name, *records):
        monkeypatch.setenv("REPRO_HOME", str(repro.folder / name))
        with Store(Home.locate().database) as store:
            for each in records:
                store.merge(each)

    return move


def test_two_stores_end_up_alike_without_duplicates(repro, moving_to):
    case = write_case(repro.folder / "cases")
    moving_to("one", results(case, "pB.."))
    repro("export", "-o", "one.jsonl")
    moving_to("other", results(case, ".BFu"))
    assert repro("import", "one.jsonl", "--json").json == {"results": 2, "new": 1}
    assert repro("import", "one.jsonl", "--json").json["new"] == 0
    repro("export", "-o", "both.jsonl")
    moving_to("one")
    repro("import", "both.jsonl")
    assert repro("export").stdout == (repro.folder / "both.jsonl").read_text()
    assert "affects 1.1 to 1.2" in repro("list", "--cases", "cases").stdout


def test_only_the_named_target_is_exported(repro, moving_to):
    one, other = write_case(repro.folder, "one"), write_case(repro.folder, "other")
    moving_to("home", results(one, "B"), results(other, "p"))
    text = repro("export", "one.py").stdout
    assert one.script.digest in text
    assert other.script.digest not in text


def test_a_bad_line_in_any_file_imports_nothing(repro, moving_to):
    moving_to("one", results(write_case(repro.folder), "pB"))
    text = repro("export").stdout
    (repro.folder / "whole.jsonl").write_text(text)
    (repro.folder / "cut.jsonl").write_text(text[:-20])
    moving_to("other")
    assert "cut.jsonl, line 11" in repro("import", "whole.jsonl", "cut.jsonl", status=2).stderr
    assert "Exported 0 results" in repro("export").stderr


def test_an_export_redirected_by_powershell_is_read(repro, moving_to):
    moving_to("one", results(write_case(repro.folder), "pB"))
    (repro.folder / "wide.jsonl").write_bytes(repro("export").stdout.replace("\n", "\r\n").encode("utf-16"))
    moving_to("other")
    assert repro("import", "wide.jsonl", "--json").json["new"] == 2


def test_export_overwrites_no_other_file(repro):
    repro.script("mine", "notes.txt")
    assert "not a file of repro results" in repro("export", "-o", "notes.txt", status=2).stderr
    assert (repro.folder / "notes.txt").read_text() == "mine"


def test_secrets_in_arguments_are_not_exported(repro, index, monkeypatch):
    index.add_history("widget", "b")
    monkeypatch.setenv("SHOP_TOKEN", "MadeUp1")
    arguments = ("MadeUp1", "--token", "hf_MadeUp" + "Q" * 28, "--db", "postgres://u:MadeUp2@h/db", "--auth=MadeUp3")
    case = repro.case(code="import sys, widget\nprint(sys.argv)\nwidget.work()")
    repro("bisect", case, "--pkg", "widget", "--pass-env", "SHOP_TOKEN", "--", *arguments, "--steps", "2")
    monkeypatch.delenv("SHOP_TOKEN")
    exported = repro("export").stdout
    assert "MadeUp" not in exported
    records = from_text(exported, "the export")
    assert {attempt.run.digest for attempt in records.attempts} == {records.placements[0].run}
    assert records.placements[0].arguments[-2:] == ("--steps", "2")


def test_an_escaped_secret_is_not_exported(repro, index, monkeypatch):
    index.add_history("widget", "b")
    monkeypatch.setenv("PEM", "BEGIN\nMadeUp\nEND")
    code = "import os, widget\nprint({'key': os.environ['PEM']})\nwidget.work()"
    repro("run", repro.case('needs = { secrets = ["PEM"] }', code=code))
    exported = repro("export").stdout
    assert "{'key': '<secret>'}" in exported
    assert "MadeUp" not in exported


@pytest.mark.parametrize(
    ("sound", "odd"),
    [("no solution", "\\ud800"), ('"code":"', '"code":"\\uD800'), ('"uploaded":"2026', '"uploaded":"9999')],
)
def test_an_odd_import_is_refused_and_spoils_nothing(repro, sound, odd):
    exported = to_text(results(write_case(repro.folder / "cases"), "pBu"))
    assert (
        "odd.jsonl, line " in repro("import", repro.script(exported.replace(sound, odd), "odd.jsonl"), status=2).stderr
    )
    assert "not measured yet" in repro("list", "--cases", "cases").stdout


@pytest.mark.parametrize("key", ["uploaded", "fetched", "finished"])
def test_an_export_from_the_future_is_refused(repro, key):
    text = to_text(results(write_case(repro.folder), "pB"))
    (repro.folder / "theirs.jsonl").write_text(text.replace(f'"{key}":"2026', f'"{key}":"2999'))
    assert "which is in the future" in repro("import", "theirs.jsonl", status=2).stderr
    assert "Exported 0 results" in repro("export").stderr


def test_runs_that_differ_only_in_a_hidden_argument_stay_apart(repro):
    for value in ("MadeUpA", "MadeUpB"):
        repro("run", repro.script("pass"), "--", "--pad-token", value)
    exported = repro("export").stdout
    assert "MadeUp" not in exported
    assert len({attempt.run.digest for attempt in from_text(exported, "the export").attempts}) == 2
