"""Forks and scouts may be wrong, and the answer is right all the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repro.registry.case import load_case
from repro.registry.filesystem import Home
from repro.registry.store import Store
from repro.registry.verdict import Outcome, Verdict
from repro.registry.verdict.forks import forks_at_changes, vouched_for
from tests.torches import add_torch

SCRIPT = "import torch, widget\nwidget.work()\n"


@pytest.fixture
def case(repro, index):
    add_torch(index)
    return lambda code=SCRIPT, more="": repro.case(more, code, dependencies=["widget", "torch"])


def attempts(repro, name="bent.py"):
    with Store(Home.locate().database) as store:
        return store.records(load_case(repro.folder / name).script.digest).attempts


def how_run(repro):
    """For each release, how it has been run."""
    found = {}
    for attempt in attempts(repro):
        how = attempt.run.mode or ("fork" if attempt.evidence.forked else "plain")
        found.setdefault(attempt.run.environment.packages["widget"], set()).add(how)
    return found


def test_scouts_find_the_boundary_and_plain_runs_decide_it(repro, index, case):
    index.add_history("widget", "b" * 9 + "p" * 4)
    command = ("bisect", case(), "--pkg", "widget", "--bad", "1.0", "-j1", "--json")
    done = repro(*command)
    assert done.transitions == [("appeared", "1.0"), ("fixed", "1.9")]
    runs = how_run(repro)
    assert runs["1.8"] == runs["1.9"] == {"scout", "plain"} and runs["1.10"] == {"scout"}
    assert "scouting widget 1.10: passes (forked" in done.stderr
    assert repro(*command).result["probes"] == 0
    repro("run", "bent.py", "--pkg", "widget", "--at", "1.10")
    assert how_run(repro)["1.10"] == {"scout", "plain"}


def test_wrong_scouts_do_not_change_the_answer(repro, index, case):
    # The bug needs the numpy of the first days, which the scouts hold on to. Without it, it would end at 1.10.
    index.add_history("widget", "b" * 10 + "p" * 3)
    index.add("numpy", "2.0", date="2021-01-08")
    name = case("import numpy, torch, widget\nif numpy.__version__ == '1.0':\n    widget.work()\n")
    done = repro("bisect", name, "--pkg", "widget", "--bad", "1.0", "--json")
    assert "A scout was wrong about widget 1.9" in done.stderr
    assert done.transitions == [("appeared", "1.0"), ("fixed", "1.7")]
    assert done.result["transitions"][-1]["cause"] == ["numpy"]


def test_a_change_that_the_scouts_cannot_see_is_still_found(repro, index, case):
    index.add_history("widget", "b" * 15 + "p")
    index.add("numpy", "2.0", date="2021-01-02")
    index.add("numpy", "3.0", date="2021-01-04")
    name = case("import numpy, torch, widget\nif numpy.__version__ != '2.0':\n    widget.work()\n")
    done = repro("bisect", name, "--pkg", "widget", "--bad", "1.0", "--json")
    assert done.transitions == [("appeared", "1.0"), ("fixed", "1.1"), ("broke", "1.3"), ("fixed", "1.15")]


def test_a_matrix_confirms_each_change_and_a_sample(repro, index, case):
    index.add_history("widget", "pppbbb")
    cells = repro("matrix", case(), "--json").json["results"]
    assert "".join(cell["outcome"][0] for cell in cells) == "pppbbb"
    plain = {cell["release"] for cell in cells if not cell["forked"]}
    assert len(plain) == 3 and {"1.2", "1.3"} < plain
    assert repro("matrix", "bent.py", "--json").json["probes"] == 0
    assert repro("matrix", "bent.py", "--no-fork", "--json").json["probes"] == 3
    assert all("plain" in ways for ways in how_run(repro).values())


def test_a_new_change_beside_an_old_fork_is_confirmed(repro, index, case, monkeypatch):
    monkeypatch.setattr("repro.runner.matrix.confirming.random.sample", lambda forks, count: sorted(forks)[:count])
    index.add_history("widget", "ppppb")
    repro("matrix", case(), "--to", "1.3")
    assert how_run(repro)["1.3"] == {"fork"}
    repro("matrix", "bent.py")
    assert how_run(repro)["1.3"] == {"fork", "plain"}


def test_where_forks_mislead_a_matrix_runs_plain(repro, index, case):
    index.add_history("widget", "bbbb")
    done = repro("matrix", case("import torch, widget\nif not torch.is_fork():\n    widget.work()\n"), "--json")
    assert [(cell["outcome"], cell["forked"]) for cell in done.json["results"]] == [("bug", False)] * 4
    assert "disagree" in done.stderr


def test_a_case_may_ask_for_plain_processes(repro, index, case):
    index.add_history("widget", "pppp")
    repro("matrix", case(more='needs = { plain_process = "It is about what happens at exit." }'))
    assert list(how_run(repro).values()) == [{"plain"}] * 4


def test_no_fork_sends_no_scouts(repro, index, case):
    index.add_history("widget", "p" * 11 + "b")
    assert repro("bisect", case(), "--pkg", "widget", "--no-fork", "--json").transitions == [("broke", "1.11")]
    assert set().union(*how_run(repro).values()) == {"plain"}


class Read:
    def __init__(self, letter):
        self.forked = letter.islower()
        self.verdict = Verdict({"b": Outcome.BUG, "p": Outcome.PASS, "e": Outcome.OTHER_ERROR}[letter.lower()])


def readings(letters):
    return {f"1.{number}": Read(letter) for number, letter in enumerate(letters)}


@pytest.mark.parametrize(("letters", "kept"), [("pPpPBb", "012345"), ("pPpbBb", "0145"), ("ppp", ""), ("PbP", "02")])
def test_a_timeline_keeps_only_forks_that_plain_runs_vouch_for(letters, kept):
    assert list(vouched_for(readings(letters))) == [f"1.{number}" for number in kept]


@settings(derandomize=True, database=None)
@given(st.text("bpeBPE", max_size=12))
def test_no_change_on_a_timeline_has_a_forked_side(letters):
    assert forks_at_changes(vouched_for(readings(letters))) == []
