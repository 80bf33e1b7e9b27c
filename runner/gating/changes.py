"""Which of a project's dependency files tells what a change upgrades."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from repro.registry.errors import InputError
from repro.registry.stated import LOCK_FILES, NothingStated, StatedEnvironment, read_environment
from repro.runner.gating.base_commit import BaseFiles, starting_commit
from repro.runner.host.process import Stop
from repro.runner.sources.copies import Git

_LISTS = ("requirements.txt", "*requirements*.txt", "requirements/*.txt", "constraints*.txt")
_PROJECT_FILES = ("pyproject.toml", "Pipfile", "pixi.toml", "setup.cfg", "environment.yml", "environment.yaml")


@dataclass(frozen=True)
class DependencyChange:
    commit: str
    before: StatedEnvironment
    """Its `origin` is a copy of the file as it was at `commit`."""
    after: StatedEnvironment

    @property
    def new_pins(self) -> set[tuple[str, str]]:
        return self.after.packages.items() - self.before.packages.items()

    @property
    def may_upgrade(self) -> bool:
        """What cannot be read may have changed."""
        unread = any(line.unread == "reference" for line in (*self.before.left_out, *self.after.left_out))
        return unread or _statements(self.before) != _statements(self.after)


@dataclass(frozen=True)
class NoUpgrade:
    reason: str


@contextmanager
def dependency_change(base: str = "HEAD", file: Path | None = None) -> Iterator[DependencyChange | NoUpgrade]:
    """From `base` to the work tree, in `file` or else among the working folder's dependency files.

    The copy of the old file lasts as long as the context.
    """
    git = Git(Stop())
    git.require("--version")  # `ask` would take a missing git for a missing repository.
    if (shown := git.ask("rev-parse", "--show-toplevel")) is None:
        raise InputError(f"{Path.cwd()} is not in a git repository.", "To compare two files, use `repro check`.")
    top = Path(shown.removesuffix("\n")).resolve()
    if (commit := starting_commit(git, base)) is None:
        yield NoUpgrade("There is no commit yet, so nothing is upgraded.")
        return
    if file is None:
        listed = git.require("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        files = [path for path in _dependency_files(map(Path, listed), Path()) if path.is_file()]
    else:
        files = [file]
    with TemporaryDirectory(prefix="repro-gate-") as scratch:
        yield _compare(BaseFiles(git, top, commit, Path(scratch)), files, were_found=file is None)


def _compare(base: BaseFiles, files: Sequence[Path], were_found: bool) -> DependencyChange | NoUpgrade:
    stated: dict[Path, StatedEnvironment] = {}
    for file in files:
        try:
            stated[file] = read_environment(file)
        except NothingStated:
            # A file of settings is no loss, but a list that had versions may now point at a file that is missing.
            if not were_found or (file.name not in _PROJECT_FILES and _earlier(base, file)):
                raise
    if not stated:
        raise InputError(f"{Path.cwd()} has no dependency file that states a version.", "Name one with --file.")
    earlier = {file: _earlier(base, file) for file in stated}
    changes = [DependencyChange(base.commit, before, stated[file]) for file, before in earlier.items() if before]
    if upgrades := [change for change in changes if change.may_upgrade]:
        return _covering(upgrades)
    names = ", ".join(str(file) if before else f"{file} (new)" for file, before in earlier.items())
    return NoUpgrade(f"No version has changed since {base.commit[:12]} in {names}.")


def _dependency_files(paths: Iterable[Path], folder: Path) -> list[Path]:
    """Those of the project in `folder`, the most exact first. A lock file speaks for the project's own file."""
    inside = sorted(path.relative_to(folder) for path in paths if path.is_relative_to(folder))

    def matching(patterns: Sequence[str]) -> list[Path]:
        near = [path for path in inside if len(path.parts) in (1, 2)]
        found = [path for pattern in patterns for path in near if Path("/", path).match(f"/{pattern}")]
        return [folder / path for path in dict.fromkeys(found)]

    locks = matching(LOCK_FILES)
    return [*locks, *matching(_LISTS), *([] if locks else matching(_PROJECT_FILES))]


def _earlier(base: BaseFiles, file: Path) -> StatedEnvironment | None:
    """What the file stated at the base, or else the file whose place it takes."""
    path = file.parent.resolve() / file.name
    if not path.is_relative_to(base.top):
        raise InputError(f"{file} is outside the repository.", "To compare two files, use `repro check`.")
    path = path.relative_to(base.top)
    if path in base.paths:
        candidates = [path]
    else:
        folders = dict.fromkeys([path.parent, Path(os.path.relpath(Path.cwd(), base.top))])
        others = [other for folder in folders for other in _dependency_files(base.paths, folder)]
        candidates = [other for other in others if path.name in LOCK_FILES or not (base.top / other).exists()]
    for candidate in candidates:
        with suppress(NothingStated):
            return base.read(candidate)
    return None


def _covering(changes: Sequence[DependencyChange]) -> DependencyChange:
    """The first that holds every new version, as a lock file does for its export."""
    new_pins = {pin for change in changes for pin in change.new_pins}
    if covering := next((change for change in changes if change.new_pins == new_pins), None):
        return covering
    names = ", ".join(change.after.origin for change in changes)
    raise InputError(f"Several files change different versions: {names}.", "Check each in turn, with --file.")


def _statements(environment: StatedEnvironment) -> object:
    """Without line numbers, which a comment moves."""
    return environment.packages, environment.python, {line.text for line in environment.uncertain}
