"""Bytecode that all environments share.

Python keeps bytecode under PYTHONPYCACHEPREFIX in a tree that mirrors the sources' paths. Each probe gets a small tree
of links into one lasting folder per package version. Python checks bytecode against its source's size and time, which
hard links share, so a module is compiled once, by the first probe that imports it.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from repro.runner.environments.manifest import Manifest


def bytecode_folders(manifest: Manifest) -> dict[str, str]:
    """For each importable folder in site-packages, the name of its lasting folder."""
    return {
        entry: "+".join([entry, *(f"{name}-{manifest.packages.get(name)}" for name in owners)])[:200]
        for entry, owners in manifest.owners.items()
        if entry.isidentifier()
    }


def link_bytecode(prefix: Path, lasting: Path, site_packages: Path, manifest: Manifest, foreign: Sequence[str]) -> None:
    """`foreign` are the folders that are not ours to version: the standard library's, and a base's."""
    if os.name != "posix":
        return
    links = {site_packages / entry: name for entry, name in bytecode_folders(manifest).items()}
    for folder in map(Path, foreign):
        if not any(folder.is_relative_to(other) for other in map(Path, foreign) if other != folder):
            links[folder] = "stdlib" + str(folder).replace("/", "+")[-200:]
    for source, name in links.items():
        link = prefix / source.relative_to(source.anchor)
        link.parent.mkdir(parents=True, exist_ok=True)
        (lasting / name).mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():  # A fork server keeps one tree for all of its probes.
            link.symlink_to(lasting / name)
