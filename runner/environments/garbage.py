"""Giving disk back from one cache."""

import shutil
from dataclasses import dataclass

from repro.registry.filesystem import Home
from repro.runner.environments.cache import EnvironmentCache
from repro.runner.environments.disk import Disk, real_bytes
from repro.runner.environments.integrity import check_running_probes
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings
from repro.runner.uv import Uv


@dataclass(frozen=True)
class Collected:
    environments_removed: int
    environments_kept: int
    bytes_before: int
    bytes_after: int
    """Real bytes: a hard-linked file counts once, and not at all if a cache that is not being pruned also holds it."""
    uv_cache_counted: bool


def collect(home: Home, budget: int, prune_users_cache: bool = False) -> Collected:
    cache = EnvironmentCache(home.cache)
    uv = Uv(IndexSettings(()), home.uv_cache, Stop())
    ours = home.owns_uv_cache or prune_users_cache
    folders = [cache.environments, cache.bytecode, home.wheels, home.linked_data, *([home.uv_cache] if ours else [])]
    before = real_bytes(folders)
    check_running_probes(cache, uv, {})
    disk = Disk(cache, home.uv_cache, ours)
    removed = disk.evict_to(budget)
    cache.sweep()
    cache.sweep_bytecode()
    if not cache.in_use() and real_bytes(folders) > budget:
        for folder in (home.wheels, home.linked_data):
            shutil.rmtree(folder, ignore_errors=True)
    # Downloads that no environment links to, and index pages, are in no manifest.
    if ours and not cache.in_use() and real_bytes(folders) > budget:
        if home.owns_uv_cache and not cache.finished():
            uv.require("cache", "clean", "--force")
        else:
            disk.drop_unlinked()
    return Collected(removed, len(cache.finished()), before, real_bytes(folders), ours)
