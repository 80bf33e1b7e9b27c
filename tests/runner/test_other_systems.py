"""What macOS, Windows, uv and GitHub do differently, through stand-ins where the real thing cannot be had."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from uv import find_uv_bin

from repro.registry.errors import HostFault
from repro.registry.model import Environment
from repro.runner.environments.manifest import site_packages_of, survey
from repro.runner.host.process import Stop
from repro.runner.index.settings import discover_indexes
from repro.runner.uv import Uv
from repro.runner.uv.pythons import MINORS, Pythons


def test_a_socket_fits_where_the_temporary_folder_is_as_long_as_that_of_macos(repro, monkeypatch):
    # macOS has 56 bytes of folder and allows 104; Linux allows 108.
    with tempfile.TemporaryDirectory(prefix="t" * (60 - len("/tmp/12345678")), dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        repro("run", repro.script("import multiprocessing\nmultiprocessing.Manager().shutdown()"))


def test_two_builds_count_apart_where_a_listing_has_no_inodes_as_on_windows(tmp_path, monkeypatch):
    real_scandir = os.scandir

    def without_inode(entry):
        status = entry.stat(follow_symlinks=False)
        kept = {name: getattr(status, name) for name in ("st_mode", "st_size", "st_mtime_ns")}
        listed = SimpleNamespace(**kept, st_ino=0, st_dev=0, st_nlink=0)
        return SimpleNamespace(name=entry.name, path=entry.path, is_dir=entry.is_dir, stat=lambda **_: listed)

    @contextmanager
    def scandir(folder):
        with real_scandir(folder) as entries:
            yield map(without_inode, entries)

    linked = {}
    for size in (100, 200):
        torch = site_packages_of(tmp_path / str(size), "3.11") / "torch"
        torch.mkdir(parents=True)
        (torch / "own").write_text("x")
        (torch / "library").write_bytes(bytes(size))
        os.link(torch / "library", tmp_path / f"cached-{size}")
        with monkeypatch.context() as windows:
            windows.setattr(os, "scandir", scandir)
            linked |= survey(tmp_path / str(size), Environment(python="3.11", packages={}), None).linked_bytes
    assert sorted(linked.values()) == [100, 200]


def test_uv_is_advised_only_for_a_python_that_it_offers(repro, monkeypatch):
    listing = [find_uv_bin(), "python", "list", "--only-downloads", "--all-versions", "--offline"]
    offered = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    monkeypatch.setattr(Pythons, "installed", lambda self, minor: None)
    pythons = Pythons(Uv(discover_indexes(), Path("cache"), Stop()), Stop())
    for minor in MINORS:
        with pytest.raises(HostFault) as missing:
            pythons.get(minor)
        assert ("uv python install" in missing.value.remedy) == (f"cpython-{minor}." in offered), minor


SOURCED = """# /// script
# dependencies = ["widget", "gear"]
# [tool.uv]
# exclude-newer = "2021-01-01T00:00:00Z"
# sources.Widget = { git = "https://forge.test/widget" }
# sources.gear = [{ index = "ours" }]
# ///
import widget
widget.work()
"""


def test_the_indexs_package_is_not_tested_in_place_of_a_scripts_own_source(repro, index):
    index.add_history("widget", "pb")
    index.add("gear", "1.0")
    script = repro.script(SOURCED)
    assert "takes widget from a repository" in repro("run", script, status=2).stderr
    assert "takes widget from a repository" in repro("bisect", script, "--pkg", "gear", status=2).stderr
    asked = repro("run", script, "--with", "widget==1.0")
    assert "tool.uv.exclude-newer is ignored" in asked.stderr
    assert "tool.uv.sources.gear is ignored" in asked.stderr
    assert repro("bisect", script, "--pkg", "widget", "--json").transitions == [("broke", "1.1")]
