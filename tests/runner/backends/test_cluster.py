"""A real Dask scheduler, and workers in processes of their own."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from repro.registry.model import LinkedFile
from repro.runner.backends.cluster.backend import _is_private
from tests.bases import make_base
from tests.gpus import ON_THE_CARD, RTX_5090
from tests.projects import write_project
from tests.runner.backends.jobs import job_of, job_with_archive, opened
from tests.workbench import wait_until


def lingering(marks):
    """The first run notes its process and waits; later ones pass."""
    return f"""
        import os, pathlib, time
        mark = pathlib.Path({str(marks)!r})
        if not mark.exists():
            mark.write_text(str(os.getpid()))
            time.sleep(120)
        """


def probe_in(mark):
    wait_until(lambda: mark.exists() and mark.read_text())
    return psutil.Process(int(mark.read_text()))


def test_two_workers_bisect_and_a_dead_one_costs_only_a_retry(repro, index, cluster, tmp_path):
    workers = [cluster.add_worker(name) for name in "ab"]
    cluster.await_workers("a", "b")
    index.add_history("widget", "pbbp")
    there = ("--scheduler", cluster.address, "--json")
    done = repro("bisect", repro.case(), "--pkg", "widget", "--bad", "1.1", *there)
    assert done.transitions == [("broke", "1.1"), ("fixed", "1.3")]
    assert "2 at once" in done.stderr
    for name in "ab":
        assert list(cluster.home_of(name).glob("cache/environments/*"))
        assert not (cluster.home_of(name) / "results.sqlite").exists()
    assert not (tmp_path / "home/cache/environments").exists()

    with opened(scheduler=cluster.address) as backend:
        assert backend.run(job_with_archive(tmp_path)).output == "from a file\n"

    with repro.start("run", repro.script(lingering(tmp_path / "mark")), *there) as client:
        probe = probe_in(tmp_path / "mark")
        (victim,) = [worker for worker in workers if worker.pid in [parent.pid for parent in probe.parents()]]
        victim.kill()
        stdout, stderr = client.communicate(timeout=60)
    assert json.loads(stdout)["results"][0]["outcome"] == "pass"
    assert "was lost during a probe" in stderr
    assert not probe.is_running()

    for how in (signal.SIGINT, signal.SIGKILL):
        with repro.start("run", repro.script(lingering(tmp_path / how.name)), *there) as client:
            probe = probe_in(tmp_path / how.name)
            client.send_signal(how)
            assert "Traceback" not in client.communicate(timeout=60)[1]
        wait_until(lambda probe=probe: not probe.is_running())


def test_a_command_runs_there_and_data_that_the_worker_cannot_see_is_sent(repro, index, cluster, monkeypatch, tmp_path):
    cluster.add_worker("a")
    cluster.await_workers("a")
    index.add_history("widget", "b")
    write_project(repro, {"w.py": "import widget\nassert len(open('big.bin').read()) == 5_000_000\nwidget.work()"})
    (repro.folder / "big.bin").write_bytes(bytes(5_000_000))
    done = repro("run", "--command", "python w.py", "--scheduler", cluster.address, "--json", status=1)
    assert done.result["detail"] == "ValueError: the widget is bent"

    monkeypatch.chdir(tmp_path)  # So the relative path means nothing to the worker.
    (original := Path("big.bin")).write_bytes(bytes(11_000_000))
    job = job_of("import os; print(os.path.getsize(os.environ['REPRO_DATA'] + '/big'))")
    job = replace(job, script=replace(job.script, linked={"big": LinkedFile.of(original)}))
    with opened(scheduler=cluster.address) as backend:
        assert backend.run(job).output == "11000000\n"
        original.unlink()
        assert backend.run(job).output == "11000000\n"


def test_gpu_probes_go_only_to_workers_that_declare_one(repro, cluster, gpu_host, monkeypatch):
    card = gpu_host.insert(RTX_5090)
    gpu_host.serve_torch()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # The card is the workers' alone.
    cluster.add_worker("plain", CUDA_VISIBLE_DEVICES="0")
    cluster.await_workers("plain")
    script = repro.script(f"{ON_THE_CARD}import os; assert os.environ['CUDA_VISIBLE_DEVICES'] == {card!r}")
    run = ("run", script, "--scheduler", cluster.address, "--device", "cuda", "--with", "torch")
    monkeypatch.setenv("REPRO_CLUSTER_WAIT", "0")
    assert "no worker that declares a GPU" in repro(*run, status=4).stderr

    monkeypatch.delenv("REPRO_CLUSTER_WAIT")
    cluster.add_worker("late", "--resources=GPU=1", CUDA_VISIBLE_DEVICES="0")
    done = repro(*run, "--json")
    assert (done.result["outcome"], done.result["device"], gpu_host.torch_downloads()) == ("pass", "cuda", ["2.8.0"])


@pytest.mark.parametrize("address", ["", "127.0.0.1", "http://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_address_is_bad_input(repro, address):
    assert "not a scheduler's address" in repro("run", repro.script(), "--scheduler", address, status=2).stderr


def test_tls_without_a_certificate_is_bad_input(repro):
    assert "needs a certificate" in repro("run", repro.script(), "--scheduler", "tls://127.0.0.1:1", status=2).stderr


@pytest.mark.parametrize(
    ("address", "private"),
    [("tcp://127.0.0.1:1", True), ("tls://head.example:1", True), ("tcp://head.example:1", False)],
)
def test_only_loopback_and_tls_are_private(address, private):
    assert _is_private(address) is private


def test_a_secret_is_not_sent_unencrypted(repro, cluster, monkeypatch, tmp_path):
    cluster.add_worker("a")
    cluster.await_workers("a")
    # The test's cluster is on loopback, which would count as private.
    monkeypatch.setattr("repro.runner.backends.cluster.backend._is_private", lambda address: False)
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    mark = tmp_path / "ran"
    run = ("run", repro.script(f"open({str(mark)!r}, 'w')"), "--scheduler", cluster.address)
    assert "not encrypted" in repro(*run, "--pass-env", "SHOP_TOKEN", status=2).stderr
    assert not mark.exists()
    repro(*run)
    assert mark.exists()


def test_a_worker_forks_over_a_base(repro, index, cluster):
    cluster.add_worker("a")
    make_base(repro.folder / "base")
    index.add_history("widget", "pppp")
    case = repro.case(code="import torch, widget\nwidget.work()", dependencies=["torch", "widget"])
    cells = repro("matrix", case, "--base", "base", "--scheduler", cluster.address, "--json").json["results"]
    assert sorted((cell["outcome"], cell["forked"]) for cell in cells) == [("pass", False), *[("pass", True)] * 3]
