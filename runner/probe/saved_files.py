"""The arrays and JSON that a probe saves in its folder. The supervisor loads this, so it imports nothing of ours."""

import base64
import os
from contextlib import suppress
from pathlib import Path

SUFFIXES = (".npy", ".npz", ".safetensors", ".json", ".jsonl")
MAX_SAVED_BYTES = 8 * 2**20
"""For all of them together."""

Stamps = dict[Path, tuple[int, int]]


def stamps_in(folder: Path) -> Stamps:
    """The size of each such file, and when it was written."""
    stamps = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if name.endswith(SUFFIXES)):
            if path.is_file() and not path.is_symlink():
                stamps[path] = (path.stat().st_size, path.stat().st_mtime_ns)
    return stamps


def saved_since(folder: Path, before: Stamps) -> dict[str, str | None]:
    """In base64, by relative path. The largest are None where they do not all fit."""
    saved: dict[str, str | None] = {}
    room = MAX_SAVED_BYTES
    for path, (size, _) in sorted(stamps_in(folder).items() - before.items(), key=lambda item: (item[1][0], item[0])):
        room -= size
        with suppress(OSError):
            saved[path.relative_to(folder).as_posix()] = (
                base64.b64encode(path.read_bytes()).decode() if room >= 0 else None
            )
    return saved
