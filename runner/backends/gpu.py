"""Giving each probe of another backend a GPU to itself, once a real kernel has run there."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from repro.registry.errors import TransientFault
from repro.registry.model import Access, Ending, Evidence, Host, Limits, Script
from repro.registry.util import digest_of, shorten
from repro.registry.verdict import Outcome, describe, judge
from repro.runner.backends.interface import Backend
from repro.runner.events import Observer, Remark
from repro.runner.host.gpus import Card
from repro.runner.host.process import Stop
from repro.runner.planning import OWN_TORCH_REMEDY, is_part_of_torch
from repro.runner.probe.job import Job
from repro.runner.sources.base import InstalledBase

# torch.cuda.is_available() is true on cards for which the build has no kernels.
_KERNEL_CHECK = Script(
    "kernel_check.py",
    """\
import json, os
import torch
with open(os.environ["REPRO_ARTIFACT"], "w") as facts:
    json.dump({"cuda": str(torch.version.cuda)}, facts)
ones = torch.ones(8, 8, device="cuda")
assert (ones @ ones + ones).sum().item() == 576, "the GPU computed a wrong sum"
""",
)
_CHECK_SECONDS = 300
_UNSUITED = re.compile(
    "CUBLAS_STATUS_(NOT_SUPPORTED|ARCH_MISMATCH)|driver version is insufficient|unsupported toolchain"
    "|invalid device function|forward compatibility was attempted"
)


class GpuBackend:
    def __init__(
        self,
        inner: Backend,
        run_on: Callable[[Job, Card], Evidence],
        cards: Sequence[Card],
        stop: Stop,
        observer: Observer,
    ) -> None:
        self._inner = inner
        self._run_on = run_on
        self._stop = stop
        self._observer = observer
        self._cards = [card for card in cards if card.model == cards[0].model]
        self._checked: dict[str, Evidence] = {}
        if len(self._cards) < len(cards):
            observer(Remark(f"Of the unlike GPUs here, using only {cards[0].model}. CUDA_VISIBLE_DEVICES chooses."))

    def around(self, inner: Backend, run_on: Callable[[Job, Card], Evidence]) -> "GpuBackend":
        """The same cards, for another backend on this machine."""
        return GpuBackend(inner, run_on, self._cards, self._stop, self._observer)

    def host(self) -> Host:
        return self._inner.host().model_copy(update={"processor": self._cards[0].model, "device": "cuda"})

    def target_platform(self) -> str | None:
        return self._inner.target_platform()

    def card(self) -> Card:
        return self._cards[0]

    def base(self) -> InstalledBase | None:
        return self._inner.base()

    def capacity(self) -> int:
        return min(len(self._cards), self._inner.capacity())

    def memory_bytes(self) -> int:
        return self._inner.memory_bytes()

    def prepare(self, job: Job) -> None:
        self._inner.prepare(job)

    def run(self, job: Job) -> Evidence:
        if not job.needs_device:
            return self._inner.run(job)
        job = replace(job, on_gpu=True)
        with self._free_card() as card:
            evidence = self._checked_run(job, card) if "torch" in job.environment.packages else self._run_on(job, card)
        return evidence.with_facts(gpu=card.model, driver=card.driver)

    def close(self) -> None:
        self._inner.close()

    def _checked_run(self, job: Job, card: Card) -> Evidence:
        check = self._check(job, card)
        if check.ending is Ending.NOT_RUN:
            return check
        if check.artifact is None and check.ending in (Ending.EXITED, Ending.SIGNALLED):
            # torch cannot even be imported, which may be the very bug. But a pass would not have been on the GPU.
            evidence = self._run_on(job, card)
            return _unavailable(job, card, check) if evidence.exit_code == 0 else evidence
        facts = json.loads(check.artifact or "{}")
        if check.exit_code == 0:
            return self._run_on(job, card).with_facts(**facts)
        if _is_unsuited(check):
            return _unavailable(job, card, check).with_facts(**facts)
        # A card that is full, busy or failing says nothing about this build.
        raise TransientFault(f"The GPU cannot run a kernel: {describe(check)}", "See what `nvidia-smi` says of it.")

    def _check(self, job: Job, card: Card) -> Evidence:
        environment = job.environment
        build = {name: version for name, version in environment.packages.items() if is_part_of_torch(name)}
        key = digest_of([card.uuid, environment.python, build, environment.sources.get("torch")])
        if key in self._checked:
            return self._checked[key]
        limits = Limits(seconds=_CHECK_SECONDS, memory_bytes=self.memory_bytes())
        bare = replace(
            job, script=_KERNEL_CHECK, arguments=(), limits=limits, access=Access(), variables={}, measure=None
        )
        check = self._run_on(bare, card)
        if check.exit_code == 0 or (check.artifact and _is_unsuited(check)):
            self._checked[key] = check
        return check

    @contextmanager
    def _free_card(self) -> Iterator[Card]:
        """Locked by a file, so that this user's other sessions and workers take turns too."""
        user = os.getuid() if hasattr(os, "getuid") else ""
        folder = "/tmp" if os.name == "posix" else tempfile.gettempdir()  # A scheduler gives each job its own TMPDIR.
        while True:
            for card in self._cards:
                lock = FileLock(Path(folder, f"repro-gpu-{user}-{digest_of(card.uuid)}.lock"))
                try:
                    lock.acquire(blocking=False)
                except Timeout:
                    continue
                try:
                    yield card
                finally:
                    lock.release()
                return
            self._stop.wait(0.1)
            self._stop.check()


def _is_unsuited(check: Evidence) -> bool:
    return judge(check, ()).outcome is Outcome.UNAVAILABLE or _UNSUITED.search(describe(check)) is not None


def _unavailable(job: Job, card: Card, check: Evidence) -> Evidence:
    torch = job.environment.packages["torch"]
    why = f"torch {torch} cannot run on {card.model} with driver {card.driver}: {shorten(describe(check), 130)}"
    return Evidence(ending=Ending.NOT_RUN, output=f"{why.rstrip('.')}. {OWN_TORCH_REMEDY}", facts={"unsuited": "yes"})
