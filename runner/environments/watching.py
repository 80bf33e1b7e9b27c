"""Knowing that nothing has touched a torch layer, without looking at each of its files again.

Linux reports each write to a watched file, through whichever hard link it is made. A report proves nothing, and leads
to the full comparison with the manifest, as does everything that keeps a layer from being watched.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import finalize

from repro.registry.filesystem import is_network_filesystem
from repro.runner.environments.manifest import Manifest, children

if TYPE_CHECKING:
    from inotify_simple import INotify

WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_SHARE_OF_LIMIT = 4
"""The limit is for all of the user's programs, so each of our processes takes a quarter at most."""


class Watches:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: set[Path] = set()
        self._unwatchable: set[Path] = set()
        self._intact: dict[Path, tuple[INotify, int]] = {}
        """Layers that matched their manifests after watching began, each with its number of watches."""
        finalize(self, _close_all, self._intact)

    def changes(self, folder: Path, manifest: Manifest) -> set[str]:
        """The same as `manifest.changes(folder)`."""
        # Other environments serve too few probes to repay watching them.
        if sys.platform != "linux" or manifest.layer or "torch" not in manifest.packages:
            return manifest.changes(folder)
        with self._lock, ExitStack() as unless_intact:
            if folder in self._intact:
                if not self._intact[folder][0].read(timeout=0):
                    return set()
                self._intact.pop(folder)[0].close()
            watch = self._watch(folder, folder / manifest.site_packages) if folder in self._seen else None
            self._seen.add(folder)
            if watch:
                unless_intact.callback(watch[0].close)
            changed = manifest.changes(folder)
            if watch and not changed:
                self._intact[folder] = watch
                unless_intact.pop_all()
            return changed

    def _watch(self, folder: Path, site_packages: Path) -> "tuple[INotify, int] | None":
        if folder in self._unwatchable:
            return None
        with suppress(OSError, ValueError, ImportError), ExitStack() as unless_complete:
            from inotify_simple import INotify, flags  # Linux alone has it, and the probe image does without.

            room = int(WATCH_LIMIT.read_text()) // _SHARE_OF_LIMIT - sum(count for _, count in self._intact.values())
            paths = list(_tree(bytes(site_packages)))
            # Another host's writes are not reported.
            if len(paths) <= room and not is_network_filesystem(folder):
                notices = unless_complete.enter_context(INotify())
                # A write through mmap is reported only as the closing of its file.
                writes = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
                names = flags.CREATE | flags.DELETE | flags.DELETE_SELF | flags.MOVED_FROM | flags.MOVED_TO
                mask = int(writes | names | flags.MOVE_SELF | flags.DONT_FOLLOW)
                # Moving a folder above them takes the files away too.
                above = [path for path in site_packages.parents if path.is_relative_to(folder)]
                for parent in above:
                    notices.add_watch(parent, flags.MOVE_SELF)
                for path in paths:
                    notices.add_watch(path, mask)
                unless_complete.pop_all()
                return notices, len(paths)
        self._unwatchable.add(folder)
        return None


def _tree(folder: bytes) -> Iterator[bytes]:
    yield folder
    for entry in children(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _tree(entry.path)
        else:
            yield entry.path


def _close_all(watches: "dict[Path, tuple[INotify, int]]") -> None:
    for notices, _ in watches.values():
        notices.close()
