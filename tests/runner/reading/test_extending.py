import io
import random
import tarfile

import pytest

from repro.registry.errors import HostFault
from repro.registry.util import MIB
from repro.runner.events import ReadingRelease
from repro.runner.reading.choosing import Wanted
from repro.runner.reading.extending import read_releases

OLD, NEW = "def old(): ...", "def new(): ..."


def stored(made_up):
    return {path: path.read_bytes() for path in made_up.history.folders[0].rglob("*.zip")}


def test_a_new_release_appends_and_rewrites_nothing(made_up, index):
    made_up.read("lib", OLD, OLD)
    before, index.requests = stored(made_up), []
    made_up.read("lib", NEW, first=2)
    assert index.downloads() == ["lib-1.2-py3-none-any.whl"]
    assert stored(made_up).items() > before.items()
    assert (made_up.states("lib.old"), made_up.states("lib.new")) == ("yyn", "nny")


def test_a_backport_takes_its_place_and_changes_no_other_release(made_up, index):
    made_up.read("lib", OLD, OLD)
    index.add("lib", "1.0.1", NEW)
    index.add("lib", "1.2rc1", NEW)
    read_releases(made_up.history, "lib")
    assert made_up.history.package("lib").versions == ["1.0", "1.0.1", "1.1"]
    assert (made_up.states("lib.old"), made_up.states("lib.new")) == ("yny", "nyn")


def test_reading_further_leaves_no_gap_even_when_it_is_interrupted(made_up):
    made_up.publish("lib", OLD, OLD, NEW, NEW, NEW, NEW)
    read_releases(made_up.history, "lib", Wanted("1.4", "1.4"))

    def interrupt(event):
        if isinstance(event, ReadingRelease) and event.number == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_releases(made_up.history, "lib", Wanted("1.0", "1.0"), interrupt)
    assert made_up.history.package("lib").versions == ["1.2", "1.3", "1.4"]
    read_releases(made_up.history, "lib", Wanted("1.0", newest=True))
    assert made_up.states("lib.old") == "yynnnn"


@pytest.mark.parametrize(("ranges", "most"), [(True, 4 * MIB), (False, 9 * MIB), (416, 9 * MIB), (501, 9 * MIB)])
def test_only_the_source_of_a_large_wheel_is_fetched_where_ranges_are_served(made_up, index, ranges, most):
    index.ranges = ranges
    weights = random.Random(0).randbytes(8 * MIB)
    index.add("lib", "1.0", OLD, files={"lib/weights.bin": weights, "lib/late.py": NEW + "\n#" * 300_000})
    read_releases(made_up.history, "lib")
    assert (made_up.states("lib.old"), made_up.states("lib.late.new")) == ("y", "y")
    assert index.bytes_sent < most


@pytest.mark.parametrize("fault", ["status", "login page"])
def test_a_fault_of_the_network_is_not_stored_as_a_refusal(made_up, index, fault):
    made_up.publish("lib", OLD, NEW)
    if fault == "status":
        index.status_for["lib-1.0-py3-none-any.whl"] = 403
    else:
        index.junk.add("lib-1.0-py3-none-any.whl")
    with pytest.raises(HostFault, match=r"Cannot download lib-1\.0"):
        read_releases(made_up.history, "lib")
    index.status_for, index.junk = {}, set()
    read_releases(made_up.history, "lib")
    assert made_up.states("lib.old") == "yn"


def test_a_private_index_gets_its_credentials(made_up, index, monkeypatch):
    index.credentials, index.ranges = "me:secret", True
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//me:secret@"))
    made_up.read("lib", OLD)
    assert made_up.states("lib.old") == "y"


def test_the_linux_wheel_is_read_where_there_is_none_for_every_platform(made_up, index):
    for tag in ("cp311-cp311-win_amd64", "cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-macosx_11_0_arm64"):
        index.add("lib", "1.0", tag=tag)
    read_releases(made_up.history, "lib")
    assert index.downloads() == ["lib-1.0-cp311-cp311-manylinux_2_17_x86_64.whl"]


def test_a_release_without_a_wheel_is_read_from_its_source_archive_and_never_built(made_up, index):
    files = {
        "src/lib/__init__.py": NEW,
        "src/lib.egg-info/top_level.txt": "lib",
        "src/lib.egg-info/PKG-INFO": "Name: lib",
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in (files | {"setup.py": "raise SystemExit"}).items():
            member = tarfile.TarInfo(f"lib-1.1/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    index.add_file("lib", "lib-1.1.tar.gz", buffer.getvalue(), "2024-02-01")
    index.add_sdist("lib", "1.2")
    added = made_up.read("lib", OLD)
    assert made_up.states("lib.new") == "ny"
    assert "only building it" in added.releases[-1].refused
