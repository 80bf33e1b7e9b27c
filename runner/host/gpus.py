"""Which GPUs there are, and which of them this process may use."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from repro.registry.errors import HostFault
from repro.runner.host.process import Stop, run_program

NO_GPU_REMEDY = "Use --device cpu, or run on a host with an NVIDIA GPU and its driver. `repro doctor` checks for one."
FIRST_DRIVERS = {11: 450, 12: 525, 13: 580}
"""For each major version of CUDA, the first driver that runs all of its minor versions."""

Smi = Callable[[Sequence[str]], str]
"""Runs nvidia-smi with these arguments and returns its output, or raises HostFault."""
_CAPABILITIES = ("--query-gpu=uuid,compute_cap", "--format=csv,noheader")


@dataclass(frozen=True)
class Card:
    uuid: str
    model: str
    driver: str
    capability: str | None = None
    """Its compute capability, such as 9.0. An old nvidia-smi does not say."""
    cuda: int = 0
    """The major version of CUDA that nvidia-smi states, which NVIDIA's compatibility package raises."""

    @property
    def variables(self) -> dict[str, str]:
        """Those with which a process sees only this card."""
        return {"CUDA_VISIBLE_DEVICES": self.uuid}

    @property
    def newest_cuda(self) -> int:
        """The newest major version that its driver runs."""
        branch = int(self.driver.partition(".")[0])
        return max([self.cuda, *(cuda for cuda, first in FIRST_DRIVERS.items() if first <= branch)])

    def runs_kernels_for(self, architecture: int) -> bool:
        """Those for sm_86 run on 8.6 and on later cards of that generation. True if its own is not known."""
        if self.capability is None:
            return True
        major, minor = map(int, self.capability.split("."))
        return architecture // 10 == major and architecture % 10 <= minor


def smi_here(stop: Stop) -> Smi:
    def run(arguments: Sequence[str]) -> str:
        program = shutil.which("nvidia-smi")
        if program is None:
            raise HostFault("No GPU was found: nvidia-smi is not installed.", NO_GPU_REMEDY)
        finished = run_program([program, *arguments], stop)
        if finished.returncode:
            raise HostFault(f"No GPU was found: {(finished.stdout + finished.stderr).strip()}", NO_GPU_REMEDY)
        return finished.stdout

    return run


def list_cards(smi: Smi) -> list[Card]:
    """In the order of the PCI bus. Never empty."""
    listing = smi(["--query-gpu=uuid,name,driver_version", "--format=csv,noheader"])
    cards = [Card(*row) for row in re.findall(r"(?m)^(GPU-[\w-]+), (.+), ([\d.]+)\s*$", listing)]
    if not cards:
        raise HostFault("No GPU was found: nvidia-smi lists none.", NO_GPU_REMEDY)
    capabilities = dict(re.findall(r"(?m)^(GPU-[\w-]+), (\d+\.\d)\s*$", _if_known(smi, *_CAPABILITIES)))
    cuda = re.search(r"CUDA Version *: *(\d+)\.", _if_known(smi))
    return [replace(card, capability=capabilities.get(card.uuid), cuda=int(cuda[1]) if cuda else 0) for card in cards]


def _if_known(smi: Smi, *arguments: str) -> str:
    """nvidia-smi refuses a whole query if it does not know one of its fields."""
    with suppress(HostFault):
        return smi(arguments)
    return ""


def visible_cards(cards: Sequence[Card], smi: Smi) -> list[Card]:
    """Those within CUDA_VISIBLE_DEVICES, read as CUDA reads it: the first entry that names none ends the list."""
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    if setting is None:
        return list(cards)
    entries = [entry.strip() for entry in setting.split(",")]
    unlike = len({card.model for card in cards}) > 1
    if unlike and any(map(str.isdecimal, entries)) and os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        raise HostFault(
            "This host has unlike GPUs, so the numbers in CUDA_VISIBLE_DEVICES may not be those of nvidia-smi.",
            "Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or name the cards by UUID (`nvidia-smi -L`).",
        )
    known = [*cards, *(_partitions(cards, smi) if "MIG-" in setting else ())]
    visible = []
    for entry in entries:
        if entry.isdecimal():
            named = list(cards[int(entry) : int(entry) + 1])
        else:
            named = [card for card in known if len(entry) > len("GPU-") and card.uuid.startswith(entry)]
        if len(named) != 1:
            break
        visible += named
    if not visible:
        raise HostFault(f"CUDA_VISIBLE_DEVICES={setting!r} leaves no GPU to use.", "Unset it, or use --device cpu.")
    return list(dict.fromkeys(visible))


def local_cards(stop: Stop) -> list[Card]:
    smi = smi_here(stop)
    return visible_cards(list_cards(smi), smi)


def _partitions(cards: Sequence[Card], smi: Smi) -> list[Card]:
    listing = smi(["-L"])
    return [
        replace(card, uuid=uuid, model=f"{card.model} MIG {size}")
        for card in cards
        for size, uuid in re.findall(
            r"MIG (\S+) .*\(UUID: (MIG-[\w/-]+)\)", listing.partition(f"{card.uuid})")[2].partition("\nGPU ")[0]
        )
    ]
