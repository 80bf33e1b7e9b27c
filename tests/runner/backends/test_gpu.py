"""GPU probes, against a stand-in for nvidia-smi and a stand-in for torch."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from repro.registry.errors import HostFault, TransientFault
from repro.registry.model.evidence import Ending
from repro.runner.backends.containers.gpus import find_gpus
from repro.runner.host.gpus import local_cards, smi_here
from repro.runner.host.process import Stop
from tests.gpus import H100
from tests.runner.backends.jobs import job_of, opened

TORCH = """
class version: cuda = "12.1"
class Tensor:
    __matmul__ = __add__ = lambda self, other: self
    sum = lambda self: self
    item = lambda self: 576
def ones(*shape, device):
    {launch}
    return Tensor()
"""
MIG = "GPU 0: X (UUID: GPU-aaaa)\nGPU 1: X (UUID: GPU-bbbb)\n  MIG 1g.10gb     Device  0: (UUID: MIG-1234)"


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        (None, ["GPU-aaaa", "GPU-bbbb", "GPU-cccc"]),
        ("2, 0", ["GPU-cccc", "GPU-aaaa"]),
        ("GPU-bb", ["GPU-bbbb"]),
        ("1,7,0", ["GPU-bbbb"]),
        ("1,1", ["GPU-bbbb"]),
        ("MIG-1234", ["MIG-1234"]),
    ],
)
def test_only_visible_cards_are_used(gpus, monkeypatch, setting, expected):
    gpus("X", "X", "X", listing=MIG)
    if setting:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    assert [card.uuid for card in local_cards(Stop())] == expected


@pytest.mark.parametrize("setting", ["", "-1", "9", "none"])
def test_hiding_every_card_is_a_fault(gpus, monkeypatch, setting):
    gpus("X")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    with pytest.raises(HostFault, match="leaves no GPU"):
        local_cards(Stop())


def test_numbers_are_not_guessed_at_among_unlike_cards(gpus, monkeypatch):
    gpus("Slow", "Fast")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    with pytest.raises(HostFault, match="unlike GPUs"):
        local_cards(Stop())
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert [card.model for card in local_cards(Stop())] == ["Fast"]


def test_without_a_gpu_nothing_runs(repro, gpus):
    gpus()
    done = repro("run", repro.script("pass"), "--device", "cuda", status=4)
    assert "No GPU was found" in done.stderr
    assert "--device cpu" in done.stderr


def test_a_kernel_runs_first(repro, index, gpus):
    gpus("Card X")
    launches = {
        "1.0": "pass",
        "2.0": "raise RuntimeError('CUDA error: no kernel image is available for execution on the device')",
        "3.0": "raise RuntimeError('CUDA error: out of memory')",
    }
    for version, launch in launches.items():
        index.add("torch", version, TORCH.format(launch=launch))
    index.add("torch", "4.0", "raise ImportError('undefined symbol')")
    with opened(device="cuda") as backend:
        failed = backend.run(job_of("1 / 0", {"torch": "1.0"}))
        assert failed.exceptions[0].types[0] == "ZeroDivisionError"
        assert {"gpu": "Card X", "driver": "550.54.15", "cuda": "12.1"}.items() <= failed.facts.items()
        unsuited = backend.run(job_of("1 / 0", {"torch": "2.0"}))
        assert unsuited.ending is Ending.NOT_RUN
        assert unsuited.output.startswith("torch 2.0 cannot run on Card X")
        with pytest.raises(TransientFault, match="out of memory"):
            backend.run(job_of("1 / 0", {"torch": "3.0"}))
        assert backend.run(job_of("import torch", {"torch": "4.0"})).exceptions[0].message == "undefined symbol"
        assert backend.run(job_of("pass", {"torch": "4.0"})).ending is Ending.NOT_RUN


def test_each_card_has_one_probe_at_a_time(repro, gpus, tmp_path):
    gpus("Card X", "Card X", "Card Y")
    code = f"""import os, time
card = os.environ["CUDA_VISIBLE_DEVICES"]
os.mkdir({str(tmp_path)!r} + "/" + card); time.sleep(0.3); os.rmdir({str(tmp_path)!r} + "/" + card)
print(card)"""
    with opened(device="cuda") as one, opened(device="cuda") as other, ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda backend: backend.run(job_of(code)).output, [one, other] * 2)
        assert set(outputs) <= {"GPU-aaaa\n", "GPU-bbbb\n"}


def test_cpu_and_gpu_results_never_mix(repro, index, gpu_host):
    gpu_host.insert(H100)
    gpu_host.serve_torch("2.5.1")
    index.add_history("widget", "pb")
    code = "import torch, widget\nif torch.cuda.is_available():\n    torch.ones(1, device='cuda')\n    widget.work()"
    bisect = ("bisect", repro.case(code=code, dependencies=("widget", "torch")), "--pkg", "widget", "--json")
    assert repro(*bisect, "--device", "cuda").transitions == [("broke", "1.1")]
    assert repro(*bisect, status=None).transitions == []


@pytest.mark.parametrize(
    ("devices", "asked"), [(["all", "GPU-aaaa"], "GPU-aaaa"), (["all"], "all")], ids=["cdi", "wsl"]
)
def test_a_card_is_asked_for_as_the_cdi_specification_names_it(gpus, monkeypatch, devices, asked):
    def engine(client, image, command, stop, device_requests):
        (request,) = device_requests
        if request.driver != "cdi" or request.device_ids[0].removeprefix("nvidia.com/gpu=") not in devices:
            return False, f"CDI device injection failed: unresolvable CDI devices {request.device_ids}"
        return True, smi_here(stop)(command[1:])

    gpus("Card X")
    monkeypatch.setattr("repro.runner.backends.containers.gpus.output_of", engine)
    request, (card,) = find_gpus(None, "image", Stop())
    assert request(card.uuid).device_ids == [f"nvidia.com/gpu={asked}"]
