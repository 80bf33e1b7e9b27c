"""The lock file that stands for a project's environment where none is installed."""

from collections.abc import Sequence
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.stated.environment import StatedEnvironment

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock", "pixi.lock", "conda-lock.yml")


def locks_in(folder: Path) -> list[Path]:
    return [folder / name for name in LOCK_FILES if (folder / name).is_file()]


def nearest_locks(folder: Path) -> list[Path]:
    """Those of the project that holds that folder."""
    for above in (folder, *folder.parents):
        locks = locks_in(above)
        if locks or (above / "pyproject.toml").is_file() or (above / ".git").exists():
            return locks
    return []


def fullest_lock(locks: Sequence[StatedEnvironment]) -> StatedEnvironment:
    """The one that holds every version of the others, since an export often leaves some groups out."""
    fullest = max(locks, key=lambda lock: len(lock.packages))
    for other in locks:
        if differing := other.packages.items() - fullest.packages.items():
            name, version = min(differing)
            raise InputError(
                f"No Python environment is active, and the lock files disagree: {other.origin} has {name} {version}, "
                f"and {fullest.origin} has {fullest.packages.get(name, 'none')}.",
                f"Activate an environment, or give one of {', '.join(lock.origin for lock in locks)} to --env.",
            )
    return fullest
