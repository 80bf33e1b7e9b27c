"""Noticing that a probe changed installed files, and purging what it touched.

Those files are hard links into uv's cache, so an edit reaches every environment with the package, present or future.
"""

from collections.abc import Iterable
from pathlib import Path

from repro.registry.util import remove_tree
from repro.runner.environments.bytecode import bytecode_folders
from repro.runner.environments.cache import EnvironmentCache
from repro.runner.environments.manifest import Manifest
from repro.runner.uv import Uv


def purge_changes(cache: EnvironmentCache, uv: Uv, environments: Iterable[tuple[Path, Manifest]]) -> set[str]:
    """Returns the entries of site-packages that had changed."""
    changed = set()
    for folder, manifest in environments:
        entries = cache.watches.changes(folder, manifest)
        if not entries:
            continue
        changed |= entries
        touched = {(name, manifest.packages.get(name)) for entry in entries for name in manifest.owners.get(entry, ())}
        with cache.lock():
            if touched:
                # Without --force it waits for every other uv, the `uv run` that started us included.
                uv.require("cache", "clean", "--force", *sorted(name for name, _ in touched))
                cache.note_purge()
            sharing = [other for other, held in cache.finished().items() if touched & held.packages.items()]
            cache.retire([folder, *sharing])
        for entry, name in bytecode_folders(manifest).items():
            if entry in entries:
                for compiled in cache.bytecode.glob(f"*/{name}"):
                    remove_tree(compiled)
    return changed


def check_running_probes(cache: EnvironmentCache, uv: Uv, packages: dict[str, str]) -> None:
    """Purges what was changed by probes that are running, or were killed before their check.

    An environment that was just linked to such files, with these packages, would take them for the originals.
    """
    records = [record for record in cache.leases() if record.scratch]
    abandoned = {name for record in records if not record.alive for name in record.folders}
    suspects = []
    for name in {name for record in records for name in record.folders}:
        manifest = Manifest.read(cache.environments / name)
        if manifest and (name in abandoned or manifest.packages.items() & packages.items()):
            suspects.append((cache.environments / name, manifest))
    purge_changes(cache, uv, suspects)
    for record in records:
        if not record.alive:
            cache.clear_after(record)
