"""The process that forks supervisors."""

import sys

import psutil
import pytest

from repro.runner.probe import supervised
from repro.runner.probe.supervised import starter_for
from tests.runner.backends.jobs import job_of, opened
from tests.workbench import wait_until


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere each supervisor is a new process.")
def test_a_session_keeps_one_replaces_a_dead_one_and_leaves_none(repro, monkeypatch):
    monkeypatch.setattr(supervised, "starter_for", starter_for)
    job = job_of("import os\nprint(open(f'/proc/{os.getppid()}/stat').read().rpartition(')')[2].split()[1])")
    with opened() as backend:
        first, again = (psutil.Process(int(backend.run(job).output)) for _ in range(2))
        assert first == again and first.ppid() == psutil.Process().pid
        first.kill()
        wait_until(lambda: first.status() == psutil.STATUS_ZOMBIE)
        second = psutil.Process(int(backend.run(job).output))
    assert second != first
    assert not first.is_running() and not second.is_running()
