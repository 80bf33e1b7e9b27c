import os
import signal

import pytest

from tests.gpus import GpuHost
from tests.index import Index
from tests.made_up import MadeUp
from tests.workbench import Workbench

# A shell starts a background job with SIGINT ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
