"""Probes in containers of a real engine."""

import json
import os
import signal
import sys
import threading
from dataclasses import replace

import docker
import pytest

from repro.registry.model.evidence import Ending
from repro.registry.model.key import Access
from repro.runner.backends.containers.engine import OWNER_LABEL, owner_labels
from repro.runner.backends.containers.gpus import cdi_request, classic_request
from tests.bases import VENDORS_TORCH, install
from tests.projects import SPLIT_TESTS, contents_of, serve_two_breaks, write_project
from tests.runner.backends.jobs import job_of, job_with_archive, opened
from tests.torches import add_torch
from tests.workbench import wait_until

pytestmark = pytest.mark.docker


def containers(engine, **filters):
    return engine.api.containers(all=True, filters={"volume": os.environ["REPRO_DOCKER_VOLUME"], **filters})


def probes(engine):
    return [each for each in containers(engine, status="running") if each["Command"].endswith(".inside")]


def test_a_bisect_gives_the_local_answer_and_shares_no_result_with_it(repro, index, engine):
    index.add_history("widget", "pbup")
    bisect = ("bisect", repro.case(), "--pkg", "widget", "--bad", "1.1", "--json")
    contained, local = repro(*bisect), repro(*bisect, "--backend", "local")
    assert contained.transitions == [("broke", "1.1"), ("fixed", "1.3")]
    assert contained.result["transitions"] == local.result["transitions"]
    assert contained.result["probes"] == local.result["probes"] > 0
    assert repro(*bisect).result["probes"] == 0
    assert not containers(engine)


CONFINED = """
import errno, os, pathlib, socket, subprocess, sysconfig, widget
assert os.getuid() != 0
status = pathlib.Path("/proc/self/status").read_text()
assert "CapBnd:\\t0000000000000000" in status and "NoNewPrivs:\\t1" in status
assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
for path in (widget.__file__, "/cache/new", "/var/tmp/new"):
    assert os.statvfs(os.path.dirname(path)).f_flag & os.ST_RDONLY, path
assert not any(os.access(cache, os.R_OK) for cache in pathlib.Path("/cache").glob("*/uv"))
assert os.stat(widget.__file__).st_nlink > 1
assert "sesame" not in str(os.environ) + pathlib.Path("/proc/1/environ").read_text()
assert os.environ["CUDA_VISIBLE_DEVICES"] == ""
pathlib.Path("a.c").write_text("#include <Python.h>\\nint main() { return 0; }")
for compiler in ("cc", "c++"):
    subprocess.run([compiler, "-I", sysconfig.get_path("include"), "a.c"], check=True)
subprocess.run(["./a.out"], check=True)
pathlib.Path(os.environ["REPRO_ARTIFACT"]).write_text(open("data/given.txt").read())
"""


def test_a_probe_is_confined_and_the_index_password_stays_with_the_install(index, engine, probe_image, monkeypatch):
    index.add("widget", "1.0")
    index.credentials = "user:sesame"
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("://", "://user:sesame@"))
    with opened(backend="docker") as backend:
        evidence = backend.run(job_of(CONFINED, {"widget": "1.0"}, files={"data/given.txt": b"given"}))
        (installer,) = containers(engine)
        assert "sesame" not in json.dumps([engine.api.inspect_container(installer), engine.api.history(probe_image)])
        assert engine.containers.get(installer["Id"]).exec_run(["grep", "-r", "sesame", "/cache"]).exit_code == 1
    assert (evidence.exit_code, evidence.artifact) == (0, "given"), evidence.output


def test_the_network_is_there_for_a_case_that_asks(index, engine):
    index.add("widget", "1.0")
    job = job_of(f"import urllib.request; urllib.request.urlopen('{index.url}widget/')")
    with opened(backend="docker") as backend:
        assert backend.run(job).exceptions[0].types[0] == "URLError"
        assert backend.run(replace(job, access=Access(network=True))).exit_code == 0


def test_hub_gives_the_users_models_and_token_and_takes_no_change(repro, engine, tmp_path, monkeypatch):
    model = tmp_path / "hf/hub/models--tiny"
    for path, text in {"blobs/abc": "weights", "refs/main": "one", "../../token": "the-users-token"}.items():
        (model / path).parent.mkdir(parents=True, exist_ok=True)
        (model / path).write_text(text)
    (model / "model.bin").symlink_to("blobs/abc")
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    code = """
        import os, pathlib
        model = pathlib.Path(os.environ["HF_HUB_CACHE"], "models--tiny")
        assert (model / "model.bin").read_text() == "weights"
        assert os.environ["HF_TOKEN"].endswith("token")
        (model / "refs/main").write_text("two")
        (model / "blobs/new").write_text("downloaded")
        """
    assert repro("run", repro.script(code), "--hub", "--json").result["outcome"] == "pass"
    assert ((model / "refs/main").read_text(), (model / "blobs/new").exists()) == ("one", False)


def test_endings_are_told_apart(engine):
    hog = "data = b'x' * 900 * 2**20"
    with opened(backend="docker") as backend:
        assert backend.run(job_of("import time; time.sleep(60)", seconds=1)).ending is Ending.TIMEOUT
        for code in (hog, f"import subprocess, sys; subprocess.run([sys.executable, '-c', {hog!r}], check=True)"):
            killed = backend.run(job_of(code, memory=100 * 2**20))
            assert killed.ending is Ending.MEMORY
        many = (
            "import os, time\nfor _ in range(600):\n    os.posix_spawnp('sleep', ['sleep', '60'], {})\ntime.sleep(60)"
        )
        assert backend.run(job_of(many, memory=2**31)).ending is Ending.PROCESSES
        assert backend.run(job_of("import os; os.kill(os.getpid(), 9)")).signal == "SIGKILL"
        assert backend.run(job_of("raise SystemExit(137)")).exit_code == 137
        flood = backend.run(job_of("print('x' * 10**7); raise ValueError('the end')"))
    assert (len(flood.output) < 20_000, str(flood.exceptions[0])) == (True, "ValueError: the end")


def test_bytecode_is_shared_but_never_a_probes_own(index, engine):
    index.add("widget", "1.0", "answer = 'true'")
    index.add("other", "1.0")
    overwrite = """import importlib.util, marshal, os, widget
head = open(widget.__cached__, "rb").read(16)
os.unlink(widget.__cached__)
open(widget.__cached__, "wb").write(head + marshal.dumps(compile("answer = 'false'", "", "exec")))"""
    look = "import os, widget; print(widget.answer, os.path.islink(widget.__cached__))"
    with opened(backend="docker") as backend:
        assert backend.run(job_of(overwrite, {"widget": "1.0"})).exit_code == 0
        assert backend.run(job_of(look, {"widget": "1.0", "other": "1.0"})).output == "true True\n"


def test_archives_and_sdists_are_installed_and_a_failed_build_is_unavailable(index, engine, tmp_path):
    index.add_sdist("widget", "1.0")
    index.add_sdist("widget", "2.0", builds=False)
    with opened(backend="docker") as backend:
        assert backend.run(job_with_archive(tmp_path)).output == "from a file\n"
        assert backend.run(job_of("import widget", {"widget": "1.0"})).exit_code == 0
        assert backend.run(job_of("import widget", {"widget": "2.0"})).ending is Ending.NOT_RUN


def test_a_python_that_the_image_lacks_is_a_fault(repro, engine):
    done = repro("run", repro.script("pass"), "--python", "3.9", status=4)
    assert "Python 3.9 is needed" in done.stderr
    assert "REPRO_DOCKER_BASE" in done.stderr


def test_a_probe_whose_container_is_killed_is_run_again(repro, engine):
    with repro.start("run", repro.script("import time; time.sleep(4)"), "--json") as process:
        wait_until(lambda: probes(engine))
        engine.api.kill(probes(engine)[0])
        stdout, stderr = process.communicate(timeout=60)
    assert json.loads(stdout)["results"][0]["outcome"] == "pass"
    assert "Trying again" in stderr


@pytest.mark.parametrize("during", ["install", "probe"])
def test_ctrl_c_leaves_no_container(repro, index, engine, during):
    index.add("widget", "1.0")
    installing, finished = threading.Event(), threading.Event()

    def stall(filename):
        if during == "install" and containers(engine):
            installing.set()
            finished.wait(60)

    index.before_download = stall
    with repro.start("run", repro.script("import time; time.sleep(120)"), "--with", "widget==1.0") as process:
        wait_until(lambda: installing.is_set() or probes(engine))
        process.send_signal(signal.SIGINT)
        stderr = process.communicate(timeout=60)[1]
    finished.set()
    assert (process.returncode, containers(engine)) == (130, []), stderr


def test_after_kill_9_the_next_run_clears_ours_and_only_ours(repro, engine, probe_image):
    labels = ({}, owner_labels(), {OWNER_LABEL: "999999@another-machine"})
    others = [engine.containers.create(probe_image, "true", labels=each) for each in labels]
    try:
        with repro.start("run", repro.script("import time; time.sleep(120)")) as process:
            wait_until(lambda: probes(engine))
            process.kill()
        wait_until(lambda: not containers(engine, status="running"))
        assert containers(engine)
        repro("run", repro.script("pass"))
        assert not containers(engine)
        assert {each.id for each in others} <= {each["Id"] for each in engine.api.containers(all=True)}
    finally:
        for each in others:
            each.remove()


def test_the_engine_receives_the_gpu_request_and_its_refusal_is_shown(repro, engine, monkeypatch):
    if repro("doctor", "--device", "cuda", status=None).status == 0:
        pytest.skip("this engine has a GPU")
    received = []
    start = docker.APIClient.start

    def inspect_then_start(api, name):
        received.extend(api.inspect_container(name)["HostConfig"]["DeviceRequests"] or ())
        start(api, name)

    monkeypatch.setattr(docker.APIClient, "start", inspect_then_start)
    done = repro("run", repro.script("pass"), "--device", "cuda", status=4)
    assert "Docker cannot give a container a GPU" in done.stderr
    assert "NVIDIA Container Toolkit" in done.stderr
    with opened(backend="docker") as backend:
        for request in (classic_request, cdi_request):
            with pytest.raises(Exception, match=r"could not select device driver|no known GPU|unresolvable CDI"):
                backend.run_with(job_of("pass"), [request("GPU-aaaa")])
    assert [(each["Driver"], each["Count"], each["DeviceIDs"], each["Capabilities"]) for each in received] == [
        ("", -1, [], [["gpu"]]),
        ("cdi", 0, ["nvidia.com/gpu=all"], []),
        ("", 0, ["GPU-aaaa"], [["gpu"]]),
        ("cdi", 0, ["nvidia.com/gpu=GPU-aaaa"], []),
    ]
    assert not containers(engine)


def test_cluster_workers_probe_in_containers(repro, engine, cluster):
    cluster.add_worker("a")
    done = repro("run", repro.script("import os; assert os.path.isdir('/opt/repro')"), "--scheduler", cluster.address)
    assert "passes" in done.stdout
    wait_until(lambda: not containers(engine))


# Last, because gc keeps only the newest probe image, and this index cannot rebuild another.
def test_the_budget_and_gc_cover_the_volume(repro, index, engine, monkeypatch):
    for version in ("1.0", "2.0", "3.0"):
        index.add("widget", version, files={"widget/weights": version * 10**6})
    monkeypatch.setenv("REPRO_DISK_BUDGET", "8MB")
    with opened(backend="docker") as backend:
        for version in ("1.0", "2.0", "1.0", "3.0"):
            backend.prepare(job_of("pass", {"widget": version}))
        index.requests.clear()
        assert backend.run(job_of("import widget", {"widget": "1.0"})).exit_code == 0
        assert not index.requests
    collected = repro("gc", "--budget", "5MB", "--json").json["docker"]
    assert (collected["environments_removed"], collected["environments_kept"]) == (1, 1)
    assert 2.9e6 < collected["bytes_before"] - collected["bytes_after"] < 3.5e6


def test_a_command_gets_its_project_and_data_and_each_test_its_answer(repro, index, engine, tmp_path):
    serve_two_breaks(index)
    reading = "assert len(open('big.bin', 'rb').read()) == 5_000_000 and open('elsewhere/a.txt').read() == 'a'"
    files = SPLIT_TESTS | {"src/acme/__init__.py": f"def main():\n    {reading}", "../elsewhere/a.txt": "a"}
    write_project(repro, files, more='scripts = { acme-read = "acme:main" }', built=True)
    (repro.folder / "big.bin").write_bytes(bytes(5_000_000))
    (repro.folder / "elsewhere").symlink_to(tmp_path / "elsewhere")
    before = contents_of(repro.folder)
    done = repro("bisect", "--command", "acme-read && pytest", "--pkg", "widget", "--json")
    answers = {found["test"]: found["transitions"][0]["at"] for found in done.json["results"]}
    assert answers == {"tests/test_a.py::test_early": "1.1", "tests/test_b.py": "1.2"}

    versions = ("--pkg", "widget", "--from", "1.0", "--to", "1.1")
    assert repro("explain", "tests/test_a.py", *versions, "--json").json["candidates"][0]["confirmed"]
    writing = "python -c \"open('big.bin', 'w')\""
    assert "--omit" in repro("run", "--command", writing, "--json", status=1).result["advice"]
    repro("run", "--command", writing, "--omit", "big.bin")
    assert contents_of(repro.folder) == before


def test_saved_output_and_a_failed_build_are_seen_in_containers_too(repro, index, engine):
    index.add("widget", "1.0", "loss = 1.5")
    index.add("widget", "1.1", "loss = 2.5")
    index.add_sdist("widget", "1.2", builds=False)
    script = repro.script("import json, widget\njson.dump([widget.loss], open('loss.json', 'w'))")
    ends = ("--good", "1.0", "--bad", "1.1", "--to", "1.1")
    (step,) = repro("bisect", script, "--pkg", "widget", "--measure", "output", *ends, "--json").result["transitions"]
    assert step["values"] == {"before": 1.5, "at": 2.5}
    unbuilt = ("--bad", "1.2", "--from", "1.1", "--match", "no compiler")
    assert repro("bisect", script, "--pkg", "widget", *unbuilt, "--json").transitions == [("broke", "1.2")]


def test_forks_share_a_container_only_with_their_own_script(repro, index, engine):
    add_torch(index)
    index.add_history("widget", "pb")
    code = """import os, socket, torch, widget
assert os.getuid() != 0 and [name for _, name in socket.if_nameindex()] == ["lo"] and os.listdir() == ["script.py"]
open("left", "w").close()
print(socket.gethostname())
widget.work()
"""
    with opened(backend="docker") as backend:
        first, second, other = (
            backend.run(job_of(script, {"torch": "2.5.1", "numpy": "1.0", "widget": version}, may_fork=True))
            for script, version in ((code, "1.0"), (code, "1.1"), (code + "pass", "1.0"))
        )
    assert [(run.forked, run.exit_code) for run in (first, second, other)] == [(True, 0), (True, 1), (True, 0)]
    assert second.exceptions[0].frames[-1].file == "<site-packages>/widget/__init__.py"
    assert first.output.split("\n")[1] == second.output.split("\n")[1] != other.output.split("\n")[1]
    assert not containers(engine)


def test_an_images_own_torch_with_a_bundle(repro, index, engine, probe_image, monkeypatch):
    files = repro.folder / "files"
    install(files, "torch", VENDORS_TORCH)
    (repro.folder / "Dockerfile").write_text(f"FROM {probe_image}\nCOPY files /vendor\nENV PYTHONPATH=/vendor\n")
    vendors, _ = engine.images.build(path=str(repro.folder), rm=True, network_mode="none")
    # Building repro's three stages on it again would show nothing more, and takes a minute.
    monkeypatch.setattr("repro.runner.backends.containers.image.ImageBuilder.ensure", lambda _: vendors.id)
    index.add_history("widget", "bp", requires=["torch"])
    case = repro.case(code="import torch, widget\nwidget.work()")
    try:
        repro("bundle", case, "--pkg", "widget", "--base", "python3", "--out", "made")
        index.status = 500
        found = repro("bisect", case, "--pkg", "widget", "--base", "python3", "--bundle", "made", "--json")
        assert "In the probe image" in repro("run", case, "--base", sys.executable, status=None).stderr
    finally:
        engine.images.remove(vendors.id, force=True)
    assert found.transitions == [("appeared", "1.0"), ("fixed", "1.1")]
    assert found.result["base"]["held"]["torch"] == VENDORS_TORCH
