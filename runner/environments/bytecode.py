"""Bytecode that all environments share.

Python keeps bytecode under PYTHONPYCACHEPREFIX in a tree that mirrors the sources' paths. Each probe gets a small tree
of links into one lasting folder per package version. Python checks bytecode against its source's size and time, which
hard links share, so a module is compiled once, by the first probe that imports it.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from repro.runner.environments.manifest import Manifest

_SELDOM_IMPORTED = {"test", "tests", "idlelib", "lib2to3", "tkinter", "turtledemo", "distutils", "__pycache__"}


def bytecode_folders(manifest: Manifest) -> dict[str, str]:
    """For each importable folder in site-packages, the name of its lasting folder."""
    return {
        entry: "+".join([entry, *(f"{name}-{manifest.packages.get(name)}" for name in owners)])[:200]
        for entry, owners in manifest.owners.items()
        if entry.isidentifier()
    }


def link_bytecode(prefix: Path, lasting: Path, site_packages: Path, manifest: Manifest, foreign: Sequence[str]) -> None:
    """`foreign` are the folders that are not ours to version: the standard library's, and then a base's."""
    if os.name != "posix":
        return
    links = {site_packages / entry: name for entry, name in bytecode_folders(manifest).items()}
    for folder in map(Path, foreign):
        if not any(folder.is_relative_to(other) for other in map(Path, foreign) if other != folder):
            links[folder] = "stdlib" + str(folder).replace("/", "+")[-200:]
    if stdlib := links.get(Path(foreign[0])):
        with suppress(OSError):  # Whatever is missing is compiled.
            _borrow_bytecode(foreign[0], lasting / stdlib)
    for source, name in links.items():
        link = prefix / source.relative_to(source.anchor)
        link.parent.mkdir(parents=True, exist_ok=True)
        (lasting / name).mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():  # A fork server keeps one tree for all of its probes.
            link.symlink_to(lasting / name)


def _borrow_bytecode(package: str, folder: Path) -> None:
    """Fills a new `folder` with links to the bytecode that came with Python, which the prefix hides from it.

    Python replaces a link that is out of date, and never writes through it.
    """
    folder.mkdir(parents=True)
    with os.scandir(package) as entries:
        names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    if "__pycache__" in names:
        for compiled in Path(package, "__pycache__").iterdir():
            if ".opt-" not in compiled.name:
                (folder / compiled.name).symlink_to(compiled)
    for name in names:
        if name.isidentifier() and name not in _SELDOM_IMPORTED:
            _borrow_bytecode(f"{package}/{name}", folder / name)
