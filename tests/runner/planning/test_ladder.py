"""Which torch a host gets, by its card, its driver and its platform."""

from datetime import UTC, datetime

import pytest

from repro.registry.model import Recipe
from repro.runner.events import ignore
from repro.runner.host.gpus import Card
from repro.runner.host.platforms import uv_platform
from repro.runner.planning import Ladder, Planner, Request, Resolver
from repro.runner.session import Session
from tests.gpus import B200, H100, K80, ON_THE_CARD, RTX_5090, V100
from tests.index import Index

AUGUST_2025, AUGUST_2026 = "2025-08-22", "2026-08-22"


def run_on_gpu(repro, index, date, *options, code=ON_THE_CARD, status=0):
    index.add("widget", "1.0", date=date, requires=["torch"])
    return repro("run", repro.script(code), "--with=widget==1.0", "--device=cuda", "--json", *options, status=status)


@pytest.mark.parametrize(
    ("card", "date", "torch", "said"),
    [
        (V100, AUGUST_2025, "2.5.1", "skips torch 2.13.0: it has no kernels for Tesla V100"),
        (H100, AUGUST_2026, "2.8.0", "skips torch 2.13.0: its CUDA 13.0 needs driver 580 or later"),
        (B200, AUGUST_2025, "2.8.0", "skips torch 2.5.1: it has no kernels for NVIDIA B200"),
    ],
)
def test_only_a_build_that_can_run_is_downloaded(repro, index, gpu_host, card, date, torch, said):
    gpu_host.insert(card)
    gpu_host.serve_torch()
    done = run_on_gpu(repro, index, date)
    assert (done.result["outcome"], done.result["device"], gpu_host.torch_downloads()) == ("pass", "cuda", [torch])
    assert said in done.stderr


@pytest.mark.parametrize(
    ("platform", "card", "cuda", "usable"),
    [
        ("linux-x86_64-glibc2.36", H100, 12, "2.3.1 2.5.1 2.8.0"),
        ("linux-x86_64-glibc2.36", H100, 13, "2.3.1 2.5.1 2.13.0"),
        ("linux-x86_64-glibc2.36", B200, 13, "2.8.0 2.13.0"),
        ("linux-x86_64-glibc2.36", RTX_5090, 12, "2.8.0"),
        ("linux-x86_64-glibc2.36", {**B200, "compute_cap": "8.9"}, 13, "2.3.1 2.5.1 2.13.0"),
        ("linux-x86_64-glibc2.36", {**B200, "compute_cap": "6.1"}, 13, "2.3.1 2.5.1"),
        ("linux-aarch64-glibc2.36", B200, 13, "2.13.0"),
        ("linux-aarch64-glibc2.36", H100, 12, ""),
        ("win32-amd64", H100, 12, ""),
    ],
)
def test_the_builds_that_a_host_uses(platform, card, cuda, usable):
    ladder = Ladder(platform, Card("GPU-a", card["name"], card["driver_version"], card["compute_cap"], cuda))
    assert [version for version, obstacle in ladder.obstacles().items() if not obstacle] == usable.split()


@pytest.mark.parametrize(
    ("card", "date", "tried", "torch"),
    [
        (B200, AUGUST_2025, ["2.13.0", "2.5.1"], "2.13.0"),
        ({**V100, "driver_version": "580.82.07"}, AUGUST_2026, ["2.13.0", "2.8.0"], "2.8.0"),
    ],
    ids=["up", "down"],
)
def test_the_kernel_check_moves_along_the_ladder(repro, index, gpu_host, card, date, tried, torch):
    gpu_host.insert(card, says_capability=False)
    gpu_host.serve_torch()
    done = run_on_gpu(repro, index, date)
    assert (done.result["packages"]["torch"], gpu_host.torch_downloads()) == (torch, tried)
    assert "cannot run on" in done.stderr


def test_an_error_of_the_script_never_steps_down(repro, index, gpu_host):
    gpu_host.insert(B200)
    gpu_host.serve_torch()
    index.add("widget", "1.0", date=AUGUST_2026, requires=["torch"])
    case = repro.case('reported = { widget = "1.0" }', code=f"{ON_THE_CARD}1 / 0")
    assert repro("run", case, "--device=cuda", "--json", status=None).result["outcome"] == "other-error"
    assert gpu_host.torch_downloads() == ["2.13.0"]


def test_a_card_that_no_rung_serves_is_refused_before_any_download(repro, index, gpu_host):
    gpu_host.insert(K80, says_capability=False)
    gpu_host.serve_torch()
    detail = run_on_gpu(repro, index, AUGUST_2025, status=3).result["detail"]
    assert all(words in detail for words in ("needs driver 525", "Nor can any", "--with torch==X", "--base PYTHON"))
    assert gpu_host.torch_downloads() == []


def test_a_pin_that_cannot_run_is_refused_and_one_that_can_is_named(repro, index, gpu_host):
    gpu_host.insert(RTX_5090)
    gpu_host.serve_torch()
    refused = run_on_gpu(repro, index, AUGUST_2025, "--with=torch==2.5.1", status=3)
    assert ("--with torch==2.8.0" in refused.result["detail"], gpu_host.torch_downloads()) == (True, [])


def test_a_cpu_probe_takes_no_notice_of_the_card_or_the_spares(repro, index, gpu_host):
    gpu_host.insert(B200)
    gpu_host.serve_torch()
    done = run_on_gpu(repro, index, AUGUST_2025, "--device=cpu", code="import torch")
    assert (done.result["packages"]["torch"], "skips" in done.stderr) == ("2.5.1", False)


def test_an_old_triton_gets_setuptools_on_a_gpu_alone(repro, index, gpu_host):
    gpu_host.insert(H100)
    gpu_host.serve_torch("2.5.1", requires=["triton==3.1.0"])
    index.add("triton", "3.1.0", "import setuptools")
    index.add("setuptools", "75.0")
    run_on_gpu(repro, index, AUGUST_2025, code=f"{ON_THE_CARD}import triton")
    assert "setuptools" not in run_on_gpu(repro, index, AUGUST_2025, "--device=cpu", code="").result["packages"]


def test_an_intel_mac_gets_the_last_torch_built_for_it_and_a_numpy_to_match(repro, index):
    index.add("torch", "2.2.2", date="2024-03-27", tag="cp311-none-macosx_10_9_x86_64")
    index.add("torch", "2.5.1", date="2024-10-29", tag="cp311-none-macosx_11_0_arm64")
    for version in ("1.26.4", "2.1.0"):
        index.add("numpy", version)
    request = Request(Recipe().requiring(["torch", "numpy"]), datetime(2025, 8, 22, tzinfo=UTC))

    def planned(platform):
        resolver = Resolver(session.uv, session.releases, uv_platform(platform))
        planner = Planner(resolver, session.releases, session.store, platform, ignore, fresh=False)
        return planner.plan(request).environment.packages

    with Session() as session:
        assert planned("darwin-x86_64") == {"torch": "2.2.2", "numpy": "1.26.4"}
        assert planned("darwin-arm64") == {"torch": "2.5.1", "numpy": "2.1.0"}


def test_what_is_built_against_torch_comes_from_its_index_and_is_of_its_time(repro, index):
    index.add("torch", "2.5.1", date="2024-10-29")
    index.add("widget", "1.0", date="2025-01-01", requires=["torchaudio", "torchao", "torchcodec", "xformers"])
    builds = Index()
    builds.dated, builds.status_for["xformers"] = False, 403
    builds.add("torch", "2.5.1+cpu")
    index.add("xformers", "1.0", requires=["torch"])
    for name in ("torchaudio", "torchao", "torchcodec"):
        for version, date in (("1.0", "2024-10-30"), ("2.0", "2026-01-01")):
            index.add(name, version, date=date, requires=["torch"])
            builds.add(name, f"{version}+cpu", requires=["torch"])
    script = repro.script("import torchaudio, torchao, torchcodec, xformers")
    try:
        done = repro("run", script, "--with=widget==1.0", "--torch-backend", builds.url, "--json")
    finally:
        builds.close()
    own = dict.fromkeys(("torchaudio", "torchao", "torchcodec"), "1.0+cpu")
    assert done.result["packages"] == {"widget": "1.0", "torch": "2.5.1+cpu", "xformers": "1.0", **own}
