"""Company indexes and shared machines."""

import os
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from repro.registry.errors import HostFault
from repro.runner.index.settings import discover_indexes
from repro.runner.uv.failure import read_failure
from tests.index import Index


def fill(index):
    """Beside today's gear, every widget fails."""
    index.add("gear", "1.0")
    index.add("gear", "2.0", "raise TypeError('too new')", date="2024-01-01")
    for number in range(3):
        code = f"import gear\ndef work(): 1 / {int(number < 1)}"
        index.add("widget", f"1.{number}", code, date=f"2021-01-0{number + 1}", requires=["gear"])


@pytest.fixture
def dated(index):
    index.dated = False
    other = Index()
    fill(index)
    fill(other)
    yield other
    other.close()


def bisect(repro, *more, status=0):
    return repro("bisect", repro.script(), "--pkg", "widget", "--json", *more, status=status)


def rows(tmp_path):
    with closing(sqlite3.connect(tmp_path / "home/results.sqlite")) as database:
        tables = [name for (name,) in database.execute("select name from sqlite_master where type = 'table'")]
        return [row for table in tables for row in database.execute(f"select * from {table}")]


def test_dates_from_another_index_and_no_credential_kept(repro, index, dated, monkeypatch, tmp_path):
    index.credentials, dated.credentials = "me:hunter2", "me:hunter3"
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//me:hunter2@"))
    refused = bisect(repro, status=4)
    assert "--dates-from" in refused.stderr
    assert not [row for row in rows(tmp_path) if "widget" in str(row)]
    source = dated.url.replace("//", "//me:hunter3@")
    done = bisect(repro, "--dates-from", source)
    assert (done.transitions, dated.downloads()) == ([("broke", "1.1")], [])
    index.requests.clear()
    report = repro("bisect", "script.py", "--pkg", "widget", "--dates-from", source, "--format", "markdown")
    assert index.requests == []
    assert "hunter" not in "".join(each.stdout + each.stderr for each in (refused, done, report))
    assert not [
        file
        for file in (tmp_path / "home").rglob("*")
        if file.is_file() and not file.is_symlink() and b"hunter" in file.read_bytes()
    ]


def test_dates_from_a_saved_file(repro, index, dated, monkeypatch):
    repro.script('{"widget": {"1.0": "2021-01-01", "1.1": "2021-01-02", "1.2": "2021-01-03"}}', "dates.json")
    assert "upload dates for gear" in bisect(repro, "--dates-from", "dates.json", status=4).stderr
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("UV_DEFAULT_INDEX", dated.url)
        repro("dates", "widget", "--out", "dates.json")
    dated.status = 503
    assert bisect(repro, "--dates-from", "dates.json").transitions == [("broke", "1.1")]
    assert "not a file of upload dates" in bisect(repro, "--dates-from", "script.py", status=2).stderr


def test_html_pages_may_carry_dates(repro, index, dated):
    index.html_dates = True
    assert bisect(repro).transitions == [("broke", "1.1")]


@pytest.mark.parametrize(("kind", "mode"), [("nfs4", "delete"), ("ext4", "wal")])
def test_results_on_a_network_disk_and_environments_elsewhere(repro, monkeypatch, tmp_path, kind, mode):
    mounts = [SimpleNamespace(mountpoint="/", fstype="ext4"), SimpleNamespace(mountpoint=str(tmp_path), fstype=kind)]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path / "scratch"))
    repro("run", repro.script("pass"))
    with closing(sqlite3.connect(tmp_path / "home/results.sqlite")) as database:
        assert database.execute("pragma journal_mode").fetchone() == (mode,)
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("pyvenv.cfg")] == ["scratch"]


def test_a_quota_error_is_a_disk_fault(repro):
    with pytest.raises(HostFault, match="quota"):
        read_failure("error: Failed to build `a`\n  cause: Disk quota exceeded (os error 122)")
    script = repro.script("import errno, os\nraise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))")
    assert "ran out of disk" in repro("run", script, status=4).stderr


def test_with_no_settings_the_index_is_the_public_one(repro, monkeypatch):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    assert discover_indexes().indexes[-1].url == PYPI_SIMPLE_ENDPOINT
