"""Stand-ins for a host with an NVIDIA card, and for the builds of torch that may or may not run on it."""

import json

V100 = {"name": "Tesla V100-SXM2-32GB", "driver_version": "535.216.03", "compute_cap": "7.0"}
H100 = {"name": "NVIDIA H100 80GB HBM3", "driver_version": "570.133.20", "compute_cap": "9.0"}
B200 = {"name": "NVIDIA B200", "driver_version": "580.82.07", "compute_cap": "10.0"}
RTX_5090 = {"name": "NVIDIA GeForce RTX 5090", "driver_version": "570.153.02", "compute_cap": "12.0"}
K80 = {"name": "Tesla K80", "driver_version": "470.256.02", "compute_cap": "3.7"}

# As the real wheels have them.
BUILDS = {
    "2.3.1": ("2024-06-05", "12.1", [50, 60, 70, 75, 80, 86, 90]),
    "2.5.1": ("2024-10-29", "12.4", [50, 60, 70, 75, 80, 86, 90]),
    "2.8.0": ("2025-08-06", "12.8", [70, 75, 80, 86, 90, 100, 120]),
    "2.13.0": ("2026-07-08", "13.0", [75, 80, 86, 90, 100, 120]),
}
ON_THE_CARD = "import torch\ntorch.ones(1, device='cuda')\n"

_TORCH = """
from torch import cuda
class version: cuda = {cuda!r}
class Tensor:
    __matmul__ = __add__ = lambda self, other: self
    sum = lambda self: self
    item = lambda self: 576
def ones(*shape, device="cpu"):
    if device == "cuda":
        cuda.launch()
    return Tensor()
from torch import nn
"""
_CUDA = """
import json, os, threading
_initialization_lock = threading.Lock()
_queued_calls, _initialized, _allocations = [], False, 0
is_initialized, device_count, max_memory_allocated = lambda: _initialized, lambda: 1, lambda device: 512 * _allocations
is_available = lambda: bool(os.environ["CUDA_VISIBLE_DEVICES"])
memory_stats = lambda: {{"allocation.all.allocated": _allocations}}
def _lazy_call(call):
    with _initialization_lock:
        import colorsys  # The real one formats a traceback here, which imports.
        call() if _initialized else _queued_calls.append(call)
_lazy_call(lambda: None)
def get_device_capability():
    global _initialized
    if not is_available():
        raise RuntimeError("No CUDA GPUs are available")
    card = json.load(open({card_file!r}))
    if int(card["driver_version"][:3]) < {first_driver}:
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12080).")
    while _queued_calls:
        _queued_calls.pop()()
    _initialized = True
    return tuple(map(int, card["compute_cap"].split(".")))
def launch():
    global _allocations
    major, minor = get_device_capability()
    _allocations += 1
    if not any(kernel // 10 == major and kernel % 10 <= minor for kernel in {kernels}):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
"""
_SMI = """#!/bin/sh
case "$1" in
  --query-gpu=uuid,name,driver_version) echo "{uuid}, {name}, {driver_version}" ;;
  --query-gpu=uuid,compute_cap) {capability} ;;
  "") echo "| NVIDIA-SMI {driver_version}   Driver Version: {driver_version}   CUDA Version: {cuda} |" ;;
  *) exit 2 ;;
esac
"""
_UNKNOWN_FIELD = """echo 'Field "compute_cap" is not a valid field to query.'; exit 2"""


class GpuHost:
    """`folder` is on PATH."""

    def __init__(self, folder, index):
        self._folder, self._index = folder, index
        folder.mkdir(exist_ok=True)

    def insert(self, card, says_capability=True, cuda=None):
        """`cuda` is what a compatibility package makes of the driver."""
        uuid = f"GPU-{abs(hash(self._folder)):x}"  # Other tests must not wait for this card.
        capability = f'echo "{uuid}, {card["compute_cap"]}"' if says_capability else _UNKNOWN_FIELD
        cuda = cuda or {"470": "11.4", "535": "12.2", "570": "12.8", "580": "13.0"}[card["driver_version"][:3]]
        (self._folder / "card.json").write_text(json.dumps(card))
        (self._folder / "nvidia-smi").write_text(_SMI.format(uuid=uuid, capability=capability, cuda=cuda, **card))
        (self._folder / "nvidia-smi").chmod(0o755)
        return uuid

    def serve_torch(self, *versions, requires=()):
        self._index.serve_metadata = True  # So that only an install downloads a wheel.
        for version in versions or BUILDS:
            date, cuda, kernels = BUILDS[version]
            first_driver = {"12": 525, "13": 580}[cuda[:2]]
            module = _CUDA.format(card_file=str(self._folder / "card.json"), first_driver=first_driver, kernels=kernels)
            code, files = _TORCH.format(cuda=cuda), {"torch/cuda.py": module, "torch/nn.py": ""}
            self._index.add("torch", version, code, date=date, files=files, requires=requires)

    def torch_downloads(self):
        wheels = (name.split("-") for name in self._index.downloads() if name.endswith(".whl"))
        return sorted({version for package, version, *_ in wheels if package == "torch"})
