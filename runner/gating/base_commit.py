"""The commit that a change starts from, and its files. The user's work tree and index are never touched."""

from dataclasses import dataclass
from pathlib import Path

from repro.registry.errors import HostFault, InputError
from repro.registry.stated import StatedEnvironment, read_environment
from repro.runner.sources.copies import FULL_HASH, Git

_FETCH_REMEDY = "Fetch it first. In GitHub Actions, give actions/checkout `fetch-depth: 0`."


def starting_commit(git: Git, base: str) -> str | None:
    """Where HEAD forks from `base`, whose later upgrades are no part of the change. None before the first commit."""
    if not base or base.startswith("-"):
        raise InputError("No base commit is named.", "Name the branch or commit that the change goes into.")
    if base == "HEAD":
        return _commit_named(git, base)
    commit = _commit_named(git, base) or _fetched(git, base)
    if commit is None:
        raise InputError(f"This clone has no branch, tag or commit named {base}.", _FETCH_REMEDY)
    # A shallow clone knows no fork. CI checks out the merge with the base, though, so the base itself is the start.
    return (git.ask("merge-base", commit, "HEAD") or commit).strip()


def _commit_named(git: Git, name: str) -> str | None:
    found = git.ask("rev-parse", "--verify", f"{name}^{{commit}}")
    return found and found.strip()


def _fetched(git: Git, base: str) -> str | None:
    """Only into a shallow clone, as CI makes, since `--depth` would turn a full one shallow."""
    if not FULL_HASH.fullmatch(base) or git.require("rev-parse", "--is-shallow-repository").strip() != "true":
        return None
    try:
        git.require("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", "origin", base)
    except HostFault as fault:
        raise HostFault(f"Cannot fetch the base commit {base}. {fault.message}", _FETCH_REMEDY) from fault
    return _commit_named(git, base)


@dataclass
class BaseFiles:
    """A commit's files, written below `scratch` only as they are needed. Paths count from the top of the repository."""

    git: Git
    top: Path
    commit: str
    scratch: Path

    def __post_init__(self) -> None:
        self._run("read-tree", self.commit)
        self.paths = frozenset(map(Path, self._run("ls-files", "-z").split("\0")[:-1]))

    def read(self, path: Path) -> StatedEnvironment:
        """Its `origin` is the copy."""
        self._write("--", path)
        try:
            stated = read_environment(self._folder / path)
            if not any(line.unread == "reference" for line in stated.left_out):
                return stated
        except InputError:
            pass
        # It may link to other files or include them, and those must be of the same commit.
        self._write("--all")
        return read_environment(self._folder / path)

    @property
    def _folder(self) -> Path:
        return self.scratch / self.commit[:12]

    def _write(self, *which: str | Path) -> None:
        self._run("checkout-index", "--force", f"--prefix={self._folder.as_posix()}/", *which)

    def _run(self, *arguments: str | Path) -> str:
        return self.git.require("-C", self.top, *arguments, index=self.scratch / "index")
