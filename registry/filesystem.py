"""Where state lives, and what kind of disk that is."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

_NETWORK_TYPES = ("nfs", "cifs", "smb", "afs", "lustre", "gpfs", "beegfs", "ceph", "glusterfs", "9p", "wekafs", "panfs")


@dataclass(frozen=True)
class Home:
    results: Path
    cache: Path
    """Environments, bytecode and downloads: all of it can be rebuilt."""

    @classmethod
    def locate(cls) -> Self:
        if home := _folder("REPRO_HOME"):
            return cls(home, _folder("REPRO_CACHE") or home / "cache")
        return cls(
            platformdirs.user_data_path("repro"), _folder("REPRO_CACHE") or platformdirs.user_cache_path("repro")
        )

    @property
    def database(self) -> Path:
        return self.results / "results.sqlite"

    @property
    def wheels(self) -> Path:
        """Those built from folders and commits."""
        return self.cache / "wheels"

    @property
    def linked_data(self) -> Path:
        """Copies of projects' large files, which probes link to."""
        return self.cache / "data"

    @property
    def api_history(self) -> Path:
        """Of the releases that were read on demand."""
        return self.cache / "api"

    @property
    def lookups(self) -> Path:
        """What `list`, `check` and `find` have worked out about each case."""
        return self.cache / "lookups"

    @property
    def docker_mark(self) -> Path:
        """Exists once probes have been run in Docker from this home."""
        return self.cache / "docker-used"

    @property
    def uv_cache(self) -> Path:
        return _folder("UV_CACHE_DIR") or self.cache / "uv"

    @property
    def owns_uv_cache(self) -> bool:
        return _folder("UV_CACHE_DIR") is None


def _folder(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().resolve() if value else None


def is_network_filesystem(folder: Path) -> bool:
    import psutil  # Slow to import.

    folder = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    if not mounts:
        return str(folder).startswith("\\\\")
    # Of mounts on one point, the last hides the others.
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype.lower()
    return kind.startswith((*_NETWORK_TYPES, "fuse."))
