"""A fault of the index is reported as that, and never stored as a fact about a release."""

from datetime import timedelta

import pytest

from repro.registry.errors import HostFault
from repro.runner.index.settings import discover_indexes
from repro.runner.uv.failure import read_failure


@pytest.mark.parametrize(
    ("broken", "status", "words"),
    [
        ("widget", 403, "refuses access"),
        ("widget", 503, "is down"),
        ("widget", "junk", "no index page"),
        ("helper", 401, "refuses access"),
        ("helper", 403, "refuses access"),
        ("helper", 503, "cannot be reached"),
        ("helper", "junk", "no index page"),
        ("helper-1.0-py3-none-any.whl", 404, "did not deliver"),
        ("widget-1.0-py3-none-any.whl", "junk", "did not deliver"),
    ],
)
def test_a_fault_is_exit_4_and_leaves_no_trace(repro, index, broken, status, words):
    index.add("helper", "1.0")
    index.add_history("widget", "b", requires=["helper"])
    index.junk, index.status_for = ({broken}, {}) if status == "junk" else (set(), {broken: status})
    command = ("bisect", repro.case(), "--pkg", "widget", "--json")
    assert words in repro(*command, status=4).stderr
    index.junk, index.status_for = set(), {}
    assert repro(*command).transitions == [("appeared", "1.0")]


def test_an_unreachable_index(repro, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "http://me:hunter2@127.0.0.1:9/simple")
    said = repro("bisect", repro.case(), "--pkg", "widget", status=4).stderr
    assert "Cannot reach the index http://127.0.0.1:9/simple/" in said
    assert "hunter2" not in said


def test_offline_the_stored_list_is_used_and_its_age_stated(repro, index, monkeypatch):
    index.add_history("widget", "pb")
    command = ("bisect", repro.case(), "--pkg", "widget", "--json")
    repro(*command)
    monkeypatch.setattr("repro.runner.index.releases.LIST_LIFETIME", timedelta(0))
    index.status = 503
    offline = repro(*command)
    assert "stored list of widget releases, 0 hour(s) old" in offline.stderr
    assert (offline.transitions, offline.result["probes"]) == ([("broke", "1.1")], 0)
    index.status = None
    index.add_history("widget", "pbp")
    assert repro(*command).transitions[-1] == ("fixed", "1.2")


def test_an_index_that_refuses_only_torch_serves_the_rest(repro, index):
    index.add_history("widget", "p")
    index.status_for = {"torch": 403}
    assert repro("run", repro.script(), "--with", "widget==1.0", "--json").result["outcome"] == "pass"


def test_an_unknown_failure_of_uv_is_no_refusal():
    with pytest.raises(HostFault):
        read_failure("error: something never seen before")


def test_uvs_settings_win_over_pips_and_pips_extras_are_ignored(repro, monkeypatch):
    def urls():
        return [index.url for index in discover_indexes().indexes]

    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(repro.folder))
    repro.script("[global]\nindex-url = https://pip.example/s\nextra-index-url = https://more.example/s", "pip.conf")
    monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    assert urls() == ["https://pip.example/s/"]
    repro.script('[[index]]\nurl = "https://uv.example/s"\ndefault = true', "uv.toml")
    assert urls() == ["https://uv.example/s/"]
    monkeypatch.setenv("UV_INDEX", "first=https://a:b@first.example/s")
    assert urls() == ["https://first.example/s/", "https://uv.example/s/"]


@pytest.mark.parametrize("junk", ["helper-1.1-py3-none-any.whl", "helper-1.1-py3-none-any.whl.metadata"])
def test_a_login_page_for_a_dependency_does_not_bring_an_older_one(repro, index, junk):
    index.add("helper", "1.0")
    index.add("helper", "1.1")
    index.add_history("widget", "p", requires=["helper"])
    index.junk, index.serve_metadata = {junk}, junk.endswith(".metadata")
    command = ("run", repro.script(), "--with", "widget==1.0", "--json")
    assert "did not deliver" in repro(*command, status=4).stderr
    index.junk = set()
    assert repro(*command).result["packages"]["helper"] == "1.1"


def test_a_passing_404_is_not_remembered(repro, index):
    index.add("helper", "1.0", date="2017-01-01")
    index.add_history("widget", "b")
    index.add("widget", "1.1", "def work(): pass", date="2021-02-01", requires=["helper"])
    command = ("bisect", repro.case(), "--pkg", "widget", "--json")
    index.status_for["helper"] = 404
    assert repro(*command).transitions == [("appeared", "1.0")]
    index.status_for.clear()
    assert repro(*command).transitions == [("appeared", "1.0"), ("fixed", "1.1")]
