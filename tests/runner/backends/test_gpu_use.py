"""A GPU result used the GPU."""

import json
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from repro.registry.model import Ending, Evidence
from repro.registry.verdict import Outcome, judge
from tests.gpus import B200, H100, ON_THE_CARD
from tests.runner.backends.jobs import job_of, opened

TORCH = {"torch": "2.5.1"}
BENT = "raise ValueError('the widget is bent')"
DRIVER = """
int active;
int cuDevicePrimaryCtxRetain(void) { active = 1; return 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *state) { *state = active; return 0; }
"""


@pytest.fixture
def card(gpu_host):
    gpu_host.serve_torch("2.5.1")
    return gpu_host.insert(H100)


def test_use_is_seen_wherever_it_happens(card):
    used = {
        "import torch; torch.cuda.is_available()": "no",
        "import torch; torch.cuda.get_device_capability()": "no",
        "import absent": "no",
        "import os, torch; torch.cuda.get_device_capability(); os._exit(0)": "no",
        ON_THE_CARD: "yes",
        f"{ON_THE_CARD}import os; os.kill(os.getpid(), 9)": "yes",
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {ON_THE_CARD!r}])": "yes",
        "import os, torch\nif os.fork(): os.wait()\nelse: torch.ones(1, device='cuda'); os._exit(0)": "yes",
    }
    with opened(device="cuda") as backend:
        assert {code: backend.run(job_of(code, TORCH)).facts["gpu_used"] for code in used} == used


def test_each_fork_answers_for_itself(card):
    with opened(device="cuda") as backend:
        runs = [backend.run(job_of(code, TORCH, may_fork=True)) for code in (ON_THE_CARD, "import torch")]
    assert [(run.forked, run.facts["gpu_used"]) for run in runs] == [(True, "yes"), (True, "no")]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_library_other_than_torch_is_seen_through_the_driver(card, tmp_path, monkeypatch):
    library = ["cc", "-shared", "-fPIC", "-xc", "-", "-Wl,-soname,libcuda.so.1", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(library, input=DRIVER, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    loads = "import ctypes; driver = ctypes.CDLL('libcuda.so.1')"
    with opened(device="cuda") as backend:
        opens = f"{loads}; driver.cuDevicePrimaryCtxRetain()"
        runs = [backend.run(job_of(code, TORCH)) for code in (loads, opens, f"import torch; {opens}")]
    assert [run.facts["gpu_used"] for run in runs] == ["no", "yes", "no"]


def test_use_by_a_grandchild_of_a_command_is_seen(repro, card):
    repro.script('[project]\nname = "mine"\nversion = "1"\ndependencies = ["torch"]', "pyproject.toml")
    repro.script(ON_THE_CARD, "train.py")
    repro.script("import subprocess, sys; subprocess.run([sys.executable, 'train.py'], check=True)", "launch.py")
    done = repro("run", "--command", "PYTHONPATH=. python launch.py", "--device=cuda", "--json").result
    assert (done["outcome"], done["device"]) == ("pass", "cuda")


def test_work_on_the_cpu_is_neither_shown_nor_stored_as_a_gpu_result(repro, index, card):
    index.add_history("widget", "bp")
    case = repro.case('reported = { widget = "1.0" }')
    failed = repro("run", case, "--device=cuda", "--json")
    assert (failed.result["outcome"], failed.result["device"]) == ("bug", "cpu")
    assert "no GPU result" in failed.stderr
    passed = repro("run", case, "--with=widget==1.1", "--device=cuda", "--json", status=3).result
    assert (passed["outcome"], "use --device cpu" in passed["detail"]) == ("unavailable", True)
    assert '"bug"' not in repro("matrix", case, "--device=cuda", "--json", status=None).stdout
    assert "cuda" not in repro("export").stdout


def serve_widgets(index, *codes):
    for minor, code in enumerate(codes):
        index.add("widget", f"1.{minor}", code, date=f"2025-01-0{minor + 1}", requires=["torch"])


def test_a_failure_on_the_way_to_the_card_is_found_and_leaves_a_gap_on_the_timeline(repro, index, card):
    serve_widgets(index, ON_THE_CARD, BENT, ON_THE_CARD)
    bisect = ("bisect", repro.case(code="import widget"), "--pkg=widget", "--device=cuda", "--json")
    for _ in ("first", "resumed"):
        assert repro(*bisect).transitions == [("broke", "1.1"), ("fixed", "1.2")]
    assert "At 1.1 it fails before it uses the GPU" in repro(*bisect[:-1]).stdout
    exported = repro("export").stdout
    assert ("It ended without using the GPU: ValueError" in exported, '"gpu_used":"no"' in exported) == (True, False)


def test_a_release_that_falls_back_to_the_cpu_is_no_fix(repro, index, card):
    serve_widgets(index, ON_THE_CARD + BENT, "", ON_THE_CARD + BENT)
    done = repro("bisect", repro.case(code="import widget"), "--pkg=widget", "--device=cuda", "--json", status=None)
    assert [release["outcome"] for release in done.result["releases"]] == ["bug", "unavailable", "bug"]
    assert done.transitions == [("appeared", "1.0")]


def test_explain_reads_files_without_the_card(repro, index, card):
    serve_widgets(index, "def work():\n    pass", f"def work():\n    {BENT}")
    case = repro.case(code=f"{ON_THE_CARD}import widget\nwidget.work()")
    assert "work" in repro("explain", case, "--pkg=widget", "--from=1.0", "--to=1.1", "--device=cuda").stdout


def test_a_result_of_an_earlier_release_still_counts():
    earlier = Evidence(ending=Ending.EXITED, exit_code=0, facts={"gpu": "NVIDIA H200", "driver": "580.178.04"})
    assert judge(earlier, ()).outcome is Outcome.PASS


def test_cpu_work_that_an_earlier_release_stored_is_measured_again(repro, index, card, monkeypatch):
    serve_widgets(index, ON_THE_CARD + BENT, "")
    bisect = ("bisect", repro.case(code="import widget"), "--pkg=widget", "--device=cuda", "--json")
    with monkeypatch.context() as earlier:
        facts = Evidence.with_facts
        unrecorded = lambda evidence, **more: facts(evidence.model_copy(update={"facts": {}}), **more)  # noqa: E731
        earlier.setattr(Evidence, "with_facts", unrecorded)
        assert ("fixed", "1.1") in repro(*bisect).transitions
    assert repro(*bisect).transitions == [("appeared", "1.0")]
    assert "It ended without using the GPU" in repro("export").stdout


def test_an_older_driver_does_not_replace_what_was_measured(repro, index, gpu_host):
    gpu_host.serve_torch("2.13.0")
    index.add("widget", "1.0", ON_THE_CARD + BENT, date="2026-08-01", requires=["torch"])
    bisect = ("bisect", repro.case(code="import widget"), "--pkg=widget", "--device=cuda")
    gpu_host.insert(H100 | {"driver_version": "580.82.07"})
    repro(*bisect)
    gpu_host.insert(H100)
    assert "needs driver 580" in repro(*bisect, status=3).stdout
    assert "needs driver 580" not in repro("export").stdout


def test_an_existing_environment_takes_turns_and_is_checked(repro, index, gpu_host, card, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-cache", f"--python={tmp_path / 'venv'}", "torch"]
    subprocess.run(install, check=True, capture_output=True)
    busy = str(tmp_path / "busy")
    code = f"{ON_THE_CARD}import os, time; os.mkdir({busy!r}); time.sleep(0.5); os.rmdir({busy!r})"
    script = repro.script(f"{code}; print(os.environ['CUDA_VISIBLE_DEVICES'])")
    run = ("run", script, "--env", tmp_path / "venv", "--device=cuda", "--json")
    with ThreadPoolExecutor(2) as pool:
        outputs = list(pool.map(lambda _: repro.start(*run).communicate()[0], range(2)))
    assert [json.loads(output)["results"][0]["evidence"]["output"] for output in outputs] == [f"{card}\n"] * 2
    gpu_host.insert(B200)
    assert repro(*run, status=3).result["detail"].startswith("torch 2.5.1 cannot run on NVIDIA B200")
