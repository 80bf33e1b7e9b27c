"""Keeping environments within a budget, and foreseeing a full disk."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from repro.registry.errors import HostFault
from repro.registry.util import format_size, parse_size, remove_tree
from repro.runner.environments.cache import EnvironmentCache
from repro.runner.environments.manifest import MANIFEST, Manifest
from repro.runner.uv import DISK_REMEDY

DEFAULT_BUDGET = "30GB"
UNPACKING_FACTOR = 2.2
"""A torch build downloads as 2.7 GB and takes 5 GB."""
_RESERVE_BYTES = 50 * 2**20
_BYTECODE_SHARE = 0.15
"""Of a package's first 100 MB; beyond that it is compiled libraries. Only `repro gc` stops to count exactly."""


def configured_budget() -> int:
    return parse_size(os.environ.get("REPRO_DISK_BUDGET") or DEFAULT_BUDGET)


def real_bytes(folders: Iterable[Path]) -> int:
    """What removing these folders would free: a file counts once, and only if all its links are among them."""
    total = 0
    links_left: dict[tuple[int, int], int] = {}
    for folder in folders:
        for parent, subfolders, files in os.walk(folder):
            for name in (*subfolders, *files):
                try:
                    status = os.lstat(f"{parent}/{name}")
                except OSError:
                    continue
                if status.st_nlink > 1 and name in files:
                    inode = (status.st_dev, status.st_ino)
                    links_left[inode] = links_left.get(inode, status.st_nlink) - 1
                    if links_left[inode]:
                        continue
                total += getattr(status, "st_blocks", status.st_size // 512) * 512
    return total


@dataclass(frozen=True)
class Disk:
    cache: EnvironmentCache
    uv_cache: Path
    owns_uv_cache: bool
    """A user's cache is not ours to prune, so files linked from it cost us nothing."""

    def used(self, manifests: Iterable[Manifest]) -> int:
        manifests = list(manifests)
        linked = {key: size for manifest in manifests for key, size in manifest.linked_bytes.items()}
        bytecode = sum(min(size, 10**8) for size in linked.values()) * _BYTECODE_SHARE
        shared = sum(linked.values()) if self.owns_uv_cache else 0
        return int(sum(manifest.own_bytes for manifest in manifests) + bytecode + shared)

    def evict_to(self, budget: int) -> int:
        """Least recently used first, and never one that is in use. Returns how many went."""
        with self.cache.lock():
            kept = self.cache.finished()
            if self.used(kept.values()) <= budget and budget > 0:
                return 0
            in_use = self.cache.in_use()
            evicted = {}
            for folder in sorted(kept, key=lambda folder: (folder / MANIFEST).stat().st_mtime_ns):
                if self.used(kept.values()) <= budget and budget > 0:
                    break
                if folder.name not in in_use:
                    for gone in [other for other in kept if other == folder or kept[other].layer == folder.name]:
                        evicted[gone] = kept.pop(gone)
            self.cache.retire(evicted)
        self.cache.sweep()
        self.cache.sweep_bytecode()
        if self.owns_uv_cache:
            self.drop_unlinked({item for manifest in evicted.values() for item in manifest.packages.items()})
        return len(evicted)

    def make_room(self, download_bytes: int) -> None:
        needed = int(UNPACKING_FACTOR * download_bytes)
        self.uv_cache.mkdir(parents=True, exist_ok=True)

        def short_by() -> int:
            return needed + _RESERVE_BYTES - shutil.disk_usage(self.uv_cache).free

        # Where even that would not be enough, the environments are worth more kept.
        if 0 < short_by() < (used := self.used(self.cache.finished().values())):
            self.evict_to(used - short_by())
        if short_by() > 0:
            wanted, free = format_size(needed + _RESERVE_BYTES), format_size(shutil.disk_usage(self.uv_cache).free)
            raise HostFault(
                f"The next install needs about {wanted} of disk, and {self.uv_cache} has {free} free.",
                DISK_REMEDY,
            )

    def missing(self, packages: Mapping[str, str]) -> list[str]:
        cached = self._unpacked()
        return [name for name, version in packages.items() if (name, version) not in cached]

    def _unpacked(self) -> dict[tuple[str, str], list[Path]]:
        """The wheels in uv's cache. Should uv change this layout, sizes are overestimated and nothing is removed."""
        found: dict[tuple[str, str], list[Path]] = {}
        for info in self.uv_cache.glob("archive-v*/*/*.dist-info"):
            name, _, version = info.name.removesuffix(".dist-info").partition("-")
            found.setdefault((canonicalize_name(name), version), []).append(info)
        return found

    def drop_unlinked(self, packages: set[tuple[str, str]] | None = None) -> None:
        """Removes from uv's cache these package versions, or all, where no environment links to them."""
        # `uv cache clean torch` would take every version, and those still in use would be downloaded a second time.
        for key, infos in self._unpacked().items():
            for info in infos:
                if (packages is None or key in packages) and (info / "METADATA").stat().st_nlink == 1:
                    remove_tree(info.parent.rename(info.parent.with_name(f".{info.parent.name}.removed")))
