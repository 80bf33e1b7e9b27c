"""A watched layer gives the same answers as the full comparison, without making it."""

import mmap
import os
import shutil
import sys

import pytest

from repro.registry.model import Environment
from repro.runner.environments import watching
from repro.runner.environments.manifest import Manifest, site_packages_of, survey
from repro.runner.environments.watching import Watches

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux reports changes.")


class Layer:
    def __init__(self, root):
        self.folder, self.cached = root / "layer", root / "cached.py"
        self.torch = site_packages_of(self.folder, "3.11") / "torch"
        self.file = self.torch / "nn/linear.py"
        self.file.parent.mkdir(parents=True)
        self.cached.write_text("intact = True")
        os.utime(self.cached, (1, 1))
        self.file.hardlink_to(self.cached)
        self.manifest = survey(self.folder, Environment(python="3.11", packages={"torch": "2.3.1"}), None)
        self.watches = Watches()

    def changes(self):
        return self.watches.changes(self.folder, self.manifest)


@pytest.fixture
def layer(tmp_path):
    return Layer(tmp_path)


@pytest.fixture
def comparisons(monkeypatch):
    made, compare = [], Manifest.changes
    monkeypatch.setattr(Manifest, "changes", lambda self, folder: made.append(folder) or compare(self, folder))
    return made


def write_through_mmap(layer):
    with layer.cached.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:1] = b"#"


DAMAGE = {
    "write": lambda layer: layer.file.write_text("intact = Fals"),
    "write through another link": lambda layer: layer.cached.write_text("intact = Fals"),
    "chmod through another link": lambda layer: layer.cached.chmod(0o400),
    "mmap": write_through_mmap,
    "add": lambda layer: (layer.torch / "nn/planted.py").touch(),
    "add a package": lambda layer: layer.torch.with_name("planted").mkdir(),
    "remove": lambda layer: layer.file.unlink(),
    "rename": lambda layer: layer.file.rename(layer.torch / "linear.py"),
    "move away": lambda layer: (layer.folder / "lib").rename(layer.folder / "gone"),
    "remove all": lambda layer: shutil.rmtree(layer.folder),
}


@pytest.mark.parametrize("checks_before", [1, 3])
@pytest.mark.parametrize("damage", DAMAGE)
def test_every_change_is_noticed_and_stays_so(layer, damage, checks_before):
    assert not any(layer.changes() for _ in range(checks_before))
    DAMAGE[damage](layer)
    expected = layer.manifest.changes(layer.folder)
    assert expected and [layer.changes(), layer.changes()] == [expected, expected]


def test_reading_costs_no_comparison_and_a_harmless_event_costs_one(layer, comparisons):
    for _ in range(5):
        layer.file.read_text()
        assert not layer.changes()
    assert len(comparisons) == 2
    (layer.torch / "__pycache__").mkdir()
    assert not any(layer.changes() for _ in range(3))
    assert len(comparisons) == 3


@pytest.mark.parametrize("obstacle", ["low limit", "no limit to read", "network", "no library"])
def test_a_layer_that_cannot_be_watched_is_compared_each_time(layer, comparisons, monkeypatch, tmp_path, obstacle):
    if obstacle == "network":
        monkeypatch.setattr(watching, "is_network_filesystem", lambda folder: True)
    elif obstacle == "no library":
        monkeypatch.setitem(sys.modules, "inotify_simple", None)
    else:
        monkeypatch.setattr(watching, "WATCH_LIMIT", tmp_path / "limit")
        if obstacle == "low limit":
            watching.WATCH_LIMIT.write_text("8\n")
    assert not any(layer.changes() for _ in range(3))
    layer.file.unlink()
    assert (layer.changes(), len(comparisons)) == ({"torch"}, 4)
