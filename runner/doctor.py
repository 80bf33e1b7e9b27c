"""`repro doctor`: what this host can do, and the remedy for what it cannot."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from repro.registry.errors import HostFault, ReproError
from repro.registry.filesystem import Home
from repro.registry.util import format_size
from repro.runner.backends.choice import Where, open_backend
from repro.runner.environments.disk import configured_budget
from repro.runner.events import ignore
from repro.runner.host.gpus import Card, local_cards
from repro.runner.host.machine import platform_name
from repro.runner.host.process import Stop
from repro.runner.index.client import INDEX_REMEDY, fetch_page
from repro.runner.index.releases import undated_index
from repro.runner.index.settings import IndexSettings, discover_indexes
from repro.runner.planning import OWN_TORCH_REMEDY, Ladder
from repro.runner.uv import DISK_REMEDY, MINORS, Pythons, Uv

_TORCH_BUILD_BYTES = 6 * 10**9


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    """Something is missing or poor, but probes can run where they were asked to."""
    PROBLEM = "problem"


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    health: Health
    detail: str
    remedy: str | None = None


Finding = Diagnosis
"""The name under which it was released."""


def examine(where: Where | None = None, home: Home | None = None) -> Iterator[Diagnosis]:
    """`where` says what is needed: a missing engine or GPU is a problem only if probes are to use it."""
    where, home, stop = where or Where(), home or Home.locate(), Stop()
    here = where.scheduler is None
    local = here and where.backend == "local"
    uv = Uv(IndexSettings(()), home.uv_cache, stop)
    yield _checked("uv", True, lambda: uv.require("--version").strip())
    yield _checked("Pythons", local, lambda: _pythons(Pythons(uv, stop)))
    yield _checked("index", True, _indexes)
    yield _checked("disk", True, lambda: _disk(home))
    yield _checked("Docker", here and not local, _docker)
    seen: list[tuple[str, Card]] = []
    yield _checked("GPUs", local and where.device == "cuda", lambda: _gpus(stop, seen))
    if not local:
        seen.clear()
        yield _checked("containers" if here else "cluster", True, lambda: _backend(where, home, stop, seen))
    if seen and where.device == "cuda":
        yield _checked("ladder", True, lambda: _rungs(*seen[0]))


class _Shortfall(HostFault):
    """Worth a note, but it need not stop a probe."""


def _checked(subject: str, needed: bool, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(subject, Health.OK, check())
    except ReproError as error:
        health = Health.PROBLEM if needed and not isinstance(error, _Shortfall) else Health.NOTE
        return Diagnosis(subject, health, error.message, error.remedy or "Correct that, then run `repro doctor` again.")
    except OSError as error:
        remedy = "Point REPRO_HOME and REPRO_CACHE at folders that you may write to."
        return Diagnosis(subject, Health.PROBLEM if needed else Health.NOTE, str(error), remedy)


def _pythons(pythons: Pythons) -> str:
    found = [minor for minor in MINORS if pythons.installed(minor)]
    listed = ", ".join(sorted(found, key=lambda minor: int(minor.partition(".")[2])))
    if MINORS[0] not in found:
        raise _Shortfall(
            f"Most probes use Python {MINORS[0]}, and only {listed} is installed.",
            f"uv downloads it where it may; else run `uv python install {MINORS[0]}` or `pyenv install {MINORS[0]}`.",
        )
    return listed


def _indexes() -> str:
    settings = discover_indexes()
    if settings.offline:
        raise _Shortfall("UV_OFFLINE is set, so no index was asked.", "Unset it to probe what is not cached.")
    # repro itself depends on this package, so the index that it came from has it.
    pages = [page for index in settings.indexes if (page := fetch_page(index, "packaging", retries=0))]
    addresses = ", ".join(index.url for index in settings.indexes)
    if not pages:
        raise _Shortfall(f"{addresses} answers, but lacks even `packaging`. The address may be wrong.", INDEX_REMEDY)
    if not any(file.upload_time for file in pages[0].packages):
        undated = undated_index("packaging")
        raise _Shortfall(undated.message, undated.remedy)
    return f"{addresses} answers, with upload dates"


def _disk(home: Home) -> str:
    budget = format_size(configured_budget())
    for folder in (home.results, home.cache, home.uv_cache):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    free = shutil.disk_usage(home.uv_cache).free
    if free < _TORCH_BUILD_BYTES:
        raise _Shortfall(f"{home.uv_cache} has {format_size(free)} free, and one torch build takes 5 GB.", DISK_REMEDY)
    with tempfile.NamedTemporaryFile(dir=home.uv_cache) as file, tempfile.TemporaryDirectory(dir=home.cache) as other:
        try:
            os.link(file.name, Path(other, "link"))
        except OSError:
            raise _Shortfall(
                f"Files cannot be linked from {home.uv_cache} to {home.cache}, so every environment is a full copy.",
                "Put REPRO_CACHE and UV_CACHE_DIR on one disk that has hard links.",
            ) from None
    return f"{format_size(free)} free in {home.cache}; the budget is {budget}"


def _docker() -> str:
    from repro.runner.backends.containers.engine import connect, engine_faults  # Slow to import.

    with closing(connect()) as client, engine_faults():
        info = client.info()
    if not info.get("MemoryLimit"):
        raise _Shortfall(
            "The engine cannot limit memory, so only repro's own watch on a probe does.",
            "Enable the kernel's memory cgroup; for rootless Docker, delegate it to your user.",
        )
    return f"engine {info['ServerVersion']}, {info['NCPU']} cores, {format_size(info['MemTotal'])} of memory"


def _gpus(stop: Stop, seen: list[tuple[str, Card]]) -> str:
    """`seen` gets the platform and the card that probes would have."""
    cards = local_cards(stop)
    seen.append((platform_name(), cards[0]))
    return f"{', '.join(card.model for card in cards)}; driver {cards[0].driver}"


def _rungs(platform: str, card: Card) -> str:
    obstacles = Ladder(platform, card).obstacles()
    usable = [version for version, obstacle in obstacles.items() if not obstacle]
    lines = [f"Not torch {version}: {obstacle}." for version, obstacle in obstacles.items() if obstacle]
    if not usable:
        raise HostFault("\n".join([f"No rung of the torch ladder runs on {card.model}.", *lines]), OWN_TORCH_REMEDY)
    if card.capability is None:
        lines.append("nvidia-smi does not give the card's compute capability, so only a first kernel will tell.")
    return "\n".join([f"{card.model} can use torch {', '.join(usable)}", *lines])


def _backend(where: Where, home: Home, stop: Stop, seen: list[tuple[str, Card]]) -> str:
    with closing(open_backend(where, home, discover_indexes(), stop, ignore)) as backend:
        host = backend.host()
        if card := backend.card():
            seen.append((host.platform, card))
        return f"{host.platform} with {host.processor}; {backend.capacity()} probe(s) at once"
