import os

import pytest

from repro.registry.filesystem import Home
from repro.runner.environments.cache import EnvironmentCache
from repro.runner.environments.disk import real_bytes
from repro.runner.host import machine
from tests.workbench import wait_until

WITH_WORKAROUND = "import sys, widget\nif sys.argv[1:] != ['skip']:\n    widget.work()\n"


def cells(done):
    return [(cell["variant"], cell["release"], cell["outcome"]) for cell in done.json["results"]]


def held_versions():
    return sorted(manifest.packages["widget"] for manifest in EnvironmentCache(Home.locate().cache).finished().values())


def test_only_what_is_missing_runs_and_workarounds_only_where_the_bug_is(repro, index, monkeypatch):
    index.add_history("widget", "pbu")
    repro.case('[tool.repro.workarounds]\nskip = "Skip it."', WITH_WORKAROUND, "cases/bent.py")
    command = ("matrix", "--cases", "cases", "--json")
    first = repro(*command, "--publish")
    assert cells(first) == [
        (None, "1.0", "pass"),
        (None, "1.1", "bug"),
        (None, "1.2", "unavailable"),
        ("skip", "1.1", "pass"),
    ]
    assert repro(*command).json["probes"] == 0

    # A nightly job on a new machine has only what was published.
    monkeypatch.setenv("REPRO_HOME", str(repro.folder / "elsewhere"))
    index.add_history("widget", "pbup")
    nightly = repro(*command)
    assert (cells(nightly), nightly.json["probes"]) == ([(None, "1.3", "pass")], 1)
    assert [(cell["previous"], cell["changed"]) for cell in nightly.json["results"]] == [("unavailable", True)]


@pytest.mark.parametrize(("sample", "expected"), [("minors", ["1.0.1", "1.1.0", "2.0.1"]), ("new", ["2.0.1"])])
def test_sampling(repro, index, sample, expected):
    for version in ("1.0.0", "1.0.1", "1.1.0", "2.0.0", "2.0.1"):
        index.add("widget", version, "def work(): pass")
    assert [cell[1] for cell in cells(repro("matrix", repro.case(), "--sample", sample, "--json"))] == expected


def test_cases_with_one_environment_share_it(repro, index):
    index.add_history("widget", "pb")
    done = repro("matrix", repro.case(), repro.case(code="import widget", name="other.py"), "--json")
    assert (done.json["probes"], held_versions()) == (4, ["1.0", "1.1"])


def add_large_releases(index):
    for number in range(3):
        index.add("widget", f"1.{number}", files={"widget/weights": str(number) * 10**7})


def test_the_budget_evicts_the_least_recently_used_and_frees_real_bytes(repro, index, monkeypatch):
    add_large_releases(index)
    monkeypatch.setenv("REPRO_DISK_BUDGET", "28MB")
    script = repro.script("import widget")
    for version in ("1.0", "1.1", "1.0", "1.2"):
        repro("run", script, "--with", f"widget=={version}")
    assert held_versions() == ["1.0", "1.2"]
    assert 20e6 < real_bytes([Home.locate().cache]) < 28e6
    assert repro("run", script, "--with", "widget==1.1", "--json").result["outcome"] == "pass"


def test_gc_spares_what_is_in_use_and_every_result(repro, index):
    add_large_releases(index)
    repro("matrix", repro.case(code="import widget"))
    started, finish = repro.folder / "started", repro.folder / "finish"
    waits = f"""
        import os, time
        open({str(started)!r}, "w")
        while not os.path.exists({str(finish)!r}):
            time.sleep(0.02)
        import widget
    """
    with repro.start("run", repro.script(waits), "--with", "widget==1.1") as process:
        wait_until(started.exists)
        collected = repro("gc", "--all", "--json").json
        finish.touch()
        process.communicate()
    assert (process.returncode, held_versions()) == (0, ["1.1"])
    assert 19e6 < collected["bytes_before"] - collected["bytes_after"] < 22e6
    assert repro("matrix", repro.case(code="import widget"), "--json").json["probes"] == 0


def test_a_users_uv_cache_is_pruned_only_on_request(repro, index, monkeypatch):
    add_large_releases(index)
    cache = repro.folder / "uv-cache"
    monkeypatch.setenv("UV_CACHE_DIR", str(cache))
    repro("run", repro.script("import widget"), "--with", "widget==1.0")
    repro("gc", "--all")
    assert (held_versions(), real_bytes([cache]) > 10**7) == ([], True)
    repro("gc", "--all", "--uv-cache")
    assert real_bytes([cache]) < 10**6


def test_a_file_counts_once_and_only_with_all_its_links(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    (tmp_path / "a/file").write_bytes(os.urandom(2**20))
    os.link(tmp_path / "a/file", tmp_path / "b/file")
    assert (real_bytes([tmp_path / "a"]), real_bytes([tmp_path / "a", tmp_path / "b"])) == (0, 2**20)


def test_control_groups_limit_cores_and_memory(tmp_path):
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    (tmp_path / "memory.max").write_text("1000000\n")
    assert (machine.allowed_cores(tmp_path), machine.allowed_memory(tmp_path)) == (1, 1000000)
