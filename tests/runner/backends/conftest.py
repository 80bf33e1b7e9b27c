import json
import os
import subprocess
import sys
import uuid
from contextlib import closing, suppress

import pytest

from repro.registry.errors import HostFault
from tests.workbench import wait_until


@pytest.fixture(scope="session")
def probe_image(tmp_path_factory):
    """Built from the real index, before a test points repro at its own."""
    from repro.runner.backends.containers.engine import connect
    from repro.runner.backends.containers.image import ImageBuilder
    from repro.runner.events import ignore
    from repro.runner.host.process import Stop
    from repro.runner.index.settings import discover_indexes
    from repro.runner.uv.command import Uv

    try:
        client = connect()
    except HostFault as fault:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{fault} `.ci/docker-engine start` starts one.")
    with closing(client):
        uv = Uv(discover_indexes(), tmp_path_factory.mktemp("uv"), Stop())
        return ImageBuilder(client, uv, Stop(), ignore).ensure()


@pytest.fixture
def engine(probe_image, repro, monkeypatch):
    """The engine's client. `repro` now probes in containers, with a volume of its own."""
    import docker

    volume = f"repro-test-{uuid.uuid4().hex[:8]}"
    # The tests' index is on this host's loopback.
    for name, value in {"BACKEND": "docker", "DOCKER_VOLUME": volume, "DOCKER_BUILD_NETWORK": "host"}.items():
        monkeypatch.setenv(f"REPRO_{name}", value)
    with closing(docker.from_env()) as client:
        yield client
        for container in client.containers.list(all=True, filters={"volume": volume}):
            container.remove(force=True, v=True)
        with suppress(docker.errors.NotFound):
            client.api.remove_volume(volume)


@pytest.fixture
def gpus(tmp_path, monkeypatch):
    """Puts on PATH an nvidia-smi that lists the given models, as GPU-aaaa, GPU-bbbb and so on."""

    def install(*models, listing=""):
        rows = "".join(f"GPU-{letter * 4}, {model}, 550.54.15\n" for letter, model in zip("abcd", models, strict=False))
        program = tmp_path / "bin/nvidia-smi"
        program.parent.mkdir(exist_ok=True)
        program.write_text(f'#!/bin/sh\nif [ "$1" = -L ]; then echo "{listing}"; else echo "{rows}"; fi\n')
        program.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)
    return install


class Cluster:
    """A real scheduler and worker processes, on loopback only. Each worker has a home of its own."""

    def __init__(self, folder, *options):
        self._folder = folder
        self._processes = []
        described = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={described}", *options)
        wait_until(lambda: described.exists() and described.read_text().endswith("}"))
        self.address = json.loads(described.read_text())["address"]

    def add_worker(self, name, *options, **variables):
        options = (self.address, "--no-nanny", "--nthreads=1", f"--name={name}", *options)
        return self._start("worker", *options, log=name, REPRO_HOME=str(self._folder / name), **variables)

    def await_workers(self, *names):
        wait_until(lambda: all("Registered to" in (self._folder / f"{name}.log").read_text() for name in names))

    def home_of(self, name):
        return self._folder / name

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, role, *options, log="scheduler", **variables):
        loopback = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *loopback, *options]
        variables = os.environ | variables | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)}
        with (self._folder / f"{log}.log").open("w") as output:
            self._processes.append(subprocess.Popen(command, env=variables, stdout=output, stderr=output))
        return self._processes[-1]


@pytest.fixture
def cluster(tmp_path, repro):
    (tmp_path / "cluster").mkdir()
    with closing(Cluster(tmp_path / "cluster")) as started:
        yield started
