"""What the prober stores, reuses and reports."""

import re
import time

import pytest

from repro.registry.model import Ending, Evidence
from repro.runner.backends.local import LocalBackend

FULL_DISK = "import errno, os\nraise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("repro.runner.host.process._RETRY_PAUSES", ())


def test_a_full_disk_is_the_bug_only_for_a_symptom_that_names_it(repro):
    script = repro.script(FULL_DISK)
    assert "ran out of disk" in repro("run", script, "--match", "Error", status=4).stderr
    assert '"attempt"' not in repro("export").stdout
    assert repro("run", script, "--match", "No space left on device", "--json", status=None).result["outcome"] == "bug"


def test_an_outage_is_not_the_bug_of_a_case_that_needs_the_network(repro, index):
    index.add_history("widget", "p")
    table = '\ntitle = "t"\npackage = "widget"\nsymptoms = [{ raises = "OSError" }]\nneeds = { network = true }\n'
    case = repro.case(table=table, code="raise OSError('503 Server Error: Service Unavailable')")
    assert "could not reach the network" in repro("run", case, status=4).stderr
    assert '"attempt"' not in repro("export").stdout


@pytest.mark.parametrize("command", [("matrix",), ("bisect", "--pkg", "widget")])
def test_a_failed_install_is_tried_again_once_the_host_is_repaired(repro, index, monkeypatch, command):
    index.add_history("widget", "b")
    ask = (*command, repro.case(), "--json")
    with monkeypatch.context() as broken:
        broken.setattr(LocalBackend, "run", lambda self, job: Evidence(ending=Ending.NOT_RUN, output="no compiler"))
        repro(*ask, status=None)
        repro(*ask, status=None)
    assert repro("export").stdout.count('"attempt"') == 1
    repro(*ask)
    assert repro("show", "bent.py", "--json").json["results"][0]["measured"] == {"1.0": "bug"}


def test_the_time_shown_is_the_scripts_own(repro, index, monkeypatch):
    index.add_history("widget", "p")
    monkeypatch.setattr(LocalBackend, "prepare", lambda self, job: time.sleep(3))
    said = repro("matrix", repro.case(), "--timeout", "3").stderr
    assert float(re.search(r"passes \(([\d.]+) s\)", said)[1]) <= 3
