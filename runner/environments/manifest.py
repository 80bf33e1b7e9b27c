"""What a finished environment holds. Its manifest is written last, so one without is half built."""

import csv
import json
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zlib import crc32

from packaging.utils import canonicalize_name

from repro.registry.model import Environment
from repro.registry.util import digest_of

MANIFEST = "manifest.json"
_FOLDER_BYTES = 4096


@dataclass(frozen=True)
class Manifest:
    site_packages: str
    """Relative to the environment."""
    layer: str | None
    """The name of the folder whose packages are linked into this one."""
    packages: dict[str, str]
    """Versions, made distinct for each commit or folder that a package was built from."""
    owners: dict[str, list[str]]
    """For each entry of site-packages, the packages that put files there."""
    checksums: dict[str, int]
    """Of each entry's file names, sizes and times."""
    linked_bytes: dict[str, int]
    """Bytes shared with uv's cache, under keys that are equal wherever the files are the same."""
    own_bytes: int

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls(**json.loads((folder / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        draft = folder / f"{MANIFEST}.draft"
        draft.write_text(json.dumps(vars(self)))
        draft.replace(folder / MANIFEST)

    def changes(self, folder: Path) -> set[str]:
        """The entries of site-packages that were changed, added or removed since."""
        now = {name: tally.checksum for name, tally in _tallies(folder / self.site_packages).items()}
        return {name for name in now.keys() | self.checksums.keys() if now.get(name) != self.checksums.get(name)}

    @property
    def modules(self) -> dict[str, list[str]]:
        modules = defaultdict(list)
        for entry, packages in self.owners.items():
            if entry.isidentifier() or entry.endswith((".py", ".so", ".pyd")):
                for package in packages:
                    modules[package].append(entry.partition(".")[0])
        return modules


def site_packages_of(folder: Path, python: str) -> Path:
    return folder / ("Lib/site-packages" if os.name == "nt" else f"lib/python{python}/site-packages")


def interpreter_of(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def survey(folder: Path, environment: Environment, layer: str | None) -> Manifest:
    site_packages = site_packages_of(folder, environment.python)
    tallies = _tallies(site_packages)
    checksums = {name: tally.checksum for name, tally in tallies.items()}
    shared = {name: tally for name, tally in tallies.items() if tally.linked_bytes}
    linked = {f"{name}:{tally.lowest_linked_inode}": tally.linked_bytes for name, tally in shared.items()}
    own = sum(tally.own_bytes for tally in tallies.values())
    relative = site_packages.relative_to(folder).as_posix()
    built = {name: f"{environment.packages[name]}+{digest_of(source)}" for name, source in environment.sources.items()}
    return Manifest(relative, layer, environment.packages | built, owners_in(site_packages), checksums, linked, own)


def owners_in(site_packages: Path) -> dict[str, list[str]]:
    owners = defaultdict(list)
    for record in sorted(site_packages.glob("*.dist-info/RECORD")):
        package = canonicalize_name(record.parent.name.partition("-")[0])
        lines = record.read_text(encoding="utf-8", errors="replace").splitlines()
        # Thousands of lines begin alike, and only their beginnings need parsing.
        rows = (next(csv.reader([start])) for start in {line.partition("/")[0] for line in lines})
        for entry in {row[0] for row in rows if row} - {"..", "", "__pycache__"}:
            owners[entry].append(str(package))
    return dict(owners)


@dataclass
class _Tally:
    """Taken of 25,000 files after every probe, so it only adds up. It is to notice accidents, not forgery."""

    checksum: int = 0
    own_bytes: int = 0
    linked_bytes: int = 0
    lowest_linked_inode: int = 0

    def add(self, entry: os.DirEntry[bytes], depth: int = 0) -> None:
        name = crc32(entry.name)
        try:
            if entry.is_dir(follow_symlinks=False):
                self.checksum += name * (depth + 1)
                self.own_bytes += _FOLDER_BYTES
                for child in children(entry.path):
                    self.add(child, depth + 1)
                return
            status = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return
        self.checksum += (name + depth) * (status.st_mtime_ns + (status.st_size << 16) + status.st_mode)
        if status.st_nlink == 1:
            self.own_bytes += status.st_size
        else:
            self.linked_bytes += status.st_size
            self.lowest_linked_inode = min(self.lowest_linked_inode or status.st_ino, status.st_ino)


def _tallies(site_packages: Path) -> dict[str, _Tally]:
    tallies: dict[str, _Tally] = {}
    for entry in children(bytes(site_packages)):
        tallies.setdefault(os.fsdecode(entry.name), _Tally()).add(entry)
    return tallies


def children(folder: bytes) -> list[os.DirEntry[bytes]]:
    """Those that a manifest covers."""
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if entry.name != b"__pycache__"]
    except OSError:
        return []
