"""Which files of a working tree a probe gets, and how: copied, or linked to one copy."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from repro.registry.case.files import NEVER_SOURCE
from repro.registry.errors import InputError
from repro.registry.model import LinkedFile
from repro.registry.util import MIB, absolute, read_bytes
from repro.runner.sources.copies import Git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 100_000
COPIED_FILE_BYTES, COPIED_BYTES = 4 * MIB, 32 * MIB
"""For each probe: the largest file that is copied, and how much in all. The rest is linked."""
UNASKED_FILES, UNASKED_BYTES = 20_000, 2048 * MIB
"""How much a snapshot takes of what git ignores, or of the data in a folder without git."""
_LEFT_BEHIND = (
    *NEVER_SOURCE,
    *("*.egg-info", "*.pyc", "nohup.out", ".coverage*", "coverage.xml", "htmlcov", ".hypothesis", ".DS_Store"),
    *("node_modules", "wandb", "mlruns", ".idea", ".vscode", ".pixi"),
)
_LEFT_AT_THE_TOP = ("*.log", "build", "dist")
"""Further down, these may be the data of a test."""
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class WorkingTree:
    """By relative paths with forward slashes."""

    copied: dict[str, bytes] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    """Those of the copied files that git does not ignore."""
    executables: list[str] = field(default_factory=list)
    data: dict[str, LinkedFile] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    """Within the project, each with its relative target."""
    outside: dict[str, Path] = field(default_factory=dict)
    """Links to folders elsewhere."""
    empty: list[str] = field(default_factory=list)
    venvs: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)


def read_tree(
    root: Path, git: Git, includes: Sequence[str | Path], omitted: Sequence[str], ours: Collection[Path]
) -> WorkingTree:
    """`ours` are repro's own folders, which may lie in the project."""
    from pathspec import GitIgnoreSpec  # Slow to import.

    tree = WorkingTree()
    walk = _Walk(root, GitIgnoreSpec.from_lines(omitted), ours, tree)
    listed = git.names("-C", root, "ls-files", "--cached", "--others", "--exclude-standard")
    in_git = bool(listed)
    if in_git:
        ignored = git.names("-C", root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    else:
        listed = [path.name for path in root.iterdir() if _is_source(path)]
        ignored = [path.name for path in root.iterdir() if path.name not in listed]
    sources = _limited((entry for name in listed for entry in walk.entries(root / name)), root)
    asked = _limited((entry for given in includes for entry in walk.entries(_included(given, root))), root)
    unasked = _within_budget([root / name for name in ignored], walk, tree)
    room = COPIED_BYTES
    for path in sorted({*sources, *asked, *unasked}, key=lambda path: (path not in sources, _size(path), path)):
        room -= _take(path, root, tree, room)
    tree.sources = [name for name in tree.copied if root / name in sources or not in_git]
    tree.too_large = [name for name in tree.too_large if not any(path.is_relative_to(root / name) for path in asked)]
    return tree


@dataclass(frozen=True)
class _Walk:
    root: Path
    omitted: "GitIgnoreSpec"
    ours: Collection[Path]
    tree: WorkingTree

    def entries(self, path: Path, unasked: bool = False) -> Iterator[Path]:
        """Files, links and empty folders."""
        name, is_folder = path.relative_to(self.root).as_posix(), path.is_dir()
        if self.omitted.match_file(name + ("/" if is_folder else "")) or any(map(path.is_relative_to, self.ours)):
            return
        if unasked and _is_left_behind(path, is_at_the_top="/" not in name):
            return
        if is_folder and any(os.path.exists(path / mark) for mark in _ENVIRONMENT_MARKS):  # noqa: PTH110 (Path raises without access)
            self.tree.venvs += [] if name in self.tree.venvs else [name]
        elif is_folder and not path.is_symlink():
            inside = sorted(path.iterdir()) if os.access(path, os.R_OK | os.X_OK) else []
            yield from [] if inside else [path]
            for child in (child for child in inside if child.name not in NEVER_SOURCE):
                yield from self.entries(child, unasked)
        elif is_folder or (path.is_file() and os.access(path, os.R_OK) and not _is_our_output(path)):
            yield path


def _is_left_behind(path: Path, is_at_the_top: bool) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in (*_LEFT_BEHIND, *(_LEFT_AT_THE_TOP if is_at_the_top else ())))


def _is_source(path: Path) -> bool:
    """For the top of a folder that is not in git."""
    if _is_left_behind(path, is_at_the_top=True):
        return False
    return _size(path) <= COPIED_FILE_BYTES if path.is_file() else any(path.glob("*.py")) or path.name == "src"


def _is_our_output(path: Path) -> bool:
    """As with `repro upgrade > answer.md`. It would give the same command another key."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def _limited(paths: Iterator[Path], root: Path) -> set[Path]:
    found = set(islice(paths, MAX_FILES + 1))
    if len(found) > MAX_FILES:
        remedy = "Leave folders out with --omit, or move the data elsewhere and link to its folder."
        raise InputError(f"{root} has over {MAX_FILES:,} files, which is the limit for a snapshot.", remedy)
    return found


def _included(given: str | Path, root: Path) -> Path:
    path = absolute(Path(given).expanduser())
    if not path.exists():
        raise InputError(f"--include {given}: there is no such file or folder.")
    if not path.is_relative_to(root):
        raise InputError(f"--include {given}: it lies outside the project, {root}.", "Link to it from the project.")
    return path


def _within_budget(tops: Sequence[Path], walk: _Walk, tree: WorkingTree) -> list[Path]:
    """Each is taken whole or not at all, since half a data set would change a result in silence."""
    groups = {top: list(islice(walk.entries(top, unasked=True), UNASKED_FILES + 1)) for top in tops}
    sizes = {top: sum(map(_size, paths)) for top, paths in groups.items()}
    taken: list[Path] = []
    room = UNASKED_BYTES
    for top in sorted(groups, key=lambda top: (sizes[top], top)):
        if sizes[top] > room or len(taken) + len(groups[top]) > UNASKED_FILES:
            tree.too_large.append(top.relative_to(walk.root).as_posix())
        else:
            taken += groups[top]
            room -= sizes[top]
    return taken


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _take(path: Path, root: Path, tree: WorkingTree, room: int) -> int:
    """The bytes that it adds to each probe."""
    name = path.relative_to(root).as_posix()
    if path.is_dir():
        target = path.resolve()
        if not path.is_symlink():
            tree.empty.append(name)
        elif target.is_relative_to(root.resolve()):
            tree.links[name] = os.path.relpath(target, path.parent.resolve())
        else:
            tree.outside[name] = target
        return 0
    if _size(path) > min(COPIED_FILE_BYTES, room):
        tree.data[name] = LinkedFile.of(path)
        return 0
    tree.copied[name] = read_bytes(path, COPIED_FILE_BYTES)
    tree.executables += [name] if path.stat().st_mode & stat.S_IXUSR else []
    return len(tree.copied[name])
