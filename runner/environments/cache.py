"""The folder of built environments, shared by every repro process on this host."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock, FileLock

from repro.registry.util import remove_tree
from repro.runner.environments.bytecode import bytecode_folders
from repro.runner.environments.leases import Lease, LeaseRecord, lease_records
from repro.runner.environments.manifest import MANIFEST, Manifest
from repro.runner.environments.watching import Watches
from repro.runner.probe.local_run import SCRATCH_PREFIX


class EnvironmentCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environments = folder / "environments"
        self.bytecode = folder / "bytecode"
        self.watches = Watches()
        self._leases = folder / "leases"
        self._locks = folder / "locks"
        self._read: dict[Path, Manifest] = {}

    def lock(self, name: str = "shelf") -> BaseFileLock:
        """The default one is held while a folder is claimed or retired. Every version of repro must use its name."""
        self._locks.mkdir(parents=True, exist_ok=True)
        return FileLock(self._locks / f"{name}.lock")

    def lease(self) -> Lease:
        return Lease(self._leases)

    def leases(self) -> list[LeaseRecord]:
        return lease_records(self._leases)

    def finished(self) -> dict[Path, Manifest]:
        folders = (path.parent for path in self.environments.glob(f"*/{MANIFEST}"))
        # A manifest never changes, and a folder's name is never used again.
        manifests = {folder: self._read.get(folder) or Manifest.read(folder) for folder in folders}
        self._read = {folder: manifest for folder, manifest in manifests.items() if manifest}
        return dict(self._read)

    def claim(self, key: str, lease: Lease) -> tuple[Path, Manifest] | None:
        with self.lock():
            for folder in self.environments.glob(f"{key}-*"):
                if manifest := Manifest.read(folder):
                    lease.cover(folder.name)
                    (folder / MANIFEST).touch()
                    return folder, manifest
        return None

    def new_folder(self, key: str, lease: Lease) -> Path:
        # Never the same name twice: after kill -9, an orphaned uv may still be writing to the last one.
        folder = self.environments / f"{key}-{uuid.uuid4().hex[:6]}"
        with self.lock():
            lease.cover(folder.name)
        return folder

    def retire(self, folders: Iterable[Path]) -> None:
        """No one claims them again, nor what is built on them. `sweep` removes them once no one is using them."""
        names = {folder.name for folder in folders}
        for folder, manifest in self.finished().items():
            if folder.name in names or manifest.layer in names:
                (folder / MANIFEST).unlink(missing_ok=True)

    def note_purge(self) -> None:
        (self.folder / "last-purge").write_text(uuid.uuid4().hex)

    def last_purge(self) -> str:
        """Differs after each purge of uv's cache."""
        marker = self.folder / "last-purge"
        return marker.read_text() if marker.exists() else ""

    def in_use(self) -> set[str]:
        # The environment of a probe that was killed is evidence until it has been checked.
        return {name for record in self.leases() if record.alive or record.scratch for name in record.folders}

    def sweep(self) -> None:
        """Removes retired and half-built environments."""
        with self.lock():
            used = self.in_use()
            dead = [f for f in self.environments.glob("*") if f.name not in used and not (f / MANIFEST).exists()]
            for record in self.leases():
                if not record.alive and not record.scratch:
                    record.discard()
        for folder in dead:
            remove_tree(folder)

    def sweep_bytecode(self) -> None:
        wanted = {name for manifest in self.finished().values() for name in bytecode_folders(manifest).values()}
        for folder in self.bytecode.glob("*/*"):
            if folder.name not in wanted and not (wanted and folder.name.startswith("stdlib+")):
                remove_tree(folder)

    @staticmethod
    def clear_after(record: LeaseRecord) -> None:
        if record.scratch and Path(record.scratch).name.startswith(SCRATCH_PREFIX):
            remove_tree(Path(record.scratch))
        record.discard()
