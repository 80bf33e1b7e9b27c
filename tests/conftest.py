import gc
import os
import shutil
import signal
import sys
from contextlib import closing, suppress

import pytest

from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.probe import supervised
from repro.runner.uv import Uv
from tests.gpus import GpuHost
from tests.index import Index
from tests.made_up import MadeUp
from tests.workbench import Workbench

# A shell starts a background job with SIGINT ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    # Each full collection would walk every module and test again.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def one_starter():
    """Sessions within this process share the process that forks supervisors, which keeps no state."""
    with closing(supervised.Starter()) as starter, pytest.MonkeyPatch.context() as patch:
        patch.setattr(supervised, "starter_for", lambda stop: starter)
        yield


@pytest.fixture(scope="session", autouse=True)
def known_interpreters(tmp_path_factory):
    """Each new uv cache starts with what uv has learned about this Python, and with no package."""
    known, run = tmp_path_factory.mktemp("interpreters"), Uv.run
    for python in (sys.executable, os.path.realpath(sys._base_executable)):
        Uv(IndexSettings(()), known, Stop()).require("pip", "list", f"--python={python}")
    (learned,) = known.glob("interpreter-v*")

    def run_knowing(uv, *arguments, **options):
        if not uv.cache.exists():
            with suppress(OSError):
                shutil.copytree(learned, uv.cache / learned.name)
        return run(uv, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Uv, "run", run_knowing)
        yield


@pytest.fixture
def index():
    served = Index()
    yield served
    served.close()


@pytest.fixture
def repro(tmp_path, monkeypatch, index):
    """Runs the command in a folder of its own, with its own home and uv cache, against `index` alone."""
    for name in list(os.environ):
        if name.startswith(("UV_", "REPRO_", "PIP_")) and not name.startswith(("REPRO_DOCKER", "UV_PYTHON_INSTALL")):
            monkeypatch.delenv(name)
    settings = {"UV_DEFAULT_INDEX": index.url, "UV_NO_CONFIG": "1", "UV_PYTHON_DOWNLOADS": "never"}
    for name, value in {**settings, "UV_HTTP_RETRIES": "0", "REPRO_HOME": str(tmp_path / "home")}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("repro.runner.host.process._RETRY_PAUSES", (0, 0))
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Workbench(folder)


@pytest.fixture
def made_up(repro, index):
    return MadeUp(index, repro.folder / "history")


@pytest.fixture
def gpu_host(repro, index, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return GpuHost(tmp_path / "bin", index)
