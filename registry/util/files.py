"""Writing and removing files that others may be reading or writing."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """Text as UTF-8. Afterwards the file holds all of `content` or, if writing failed, what it held before."""
    path = path.resolve()  # Through a link, not over it.
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Creates the folder, and keeps other processes that ask for this lock waiting."""
    from filelock import FileLock  # Slow to import.

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield


def remove_tree(folder: Path) -> None:
    """Also what a script made read-only. What cannot be removed is left for the next sweep."""

    def retry(remove: Callable[..., object], path: str, error: object) -> None:
        with suppress(OSError):
            Path(path).parent.chmod(stat.S_IRWXU)
            if Path(path).is_dir() and not Path(path).is_symlink():
                Path(path).chmod(stat.S_IRWXU)
                shutil.rmtree(path, ignore_errors=True)
            else:
                Path(path).unlink()

    if folder.exists():
        shutil.rmtree(folder, onerror=retry)


def absolute(path: Path) -> Path:
    """Unlike `Path.resolve`, it lets a link keep its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def packaged_files(package: str, folder: str = "") -> Iterator[tuple[str, bytes]]:
    """Every file in that folder of one of our packages, by its path in the package."""
    for entry in (resources.files(package) / folder).iterdir():
        path = f"{folder}/{entry.name}".lstrip("/")
        yield from packaged_files(package, path) if entry.is_dir() else [(path, entry.read_bytes())]
