"""Copies of source trees, so that no build ever writes into a user's checkout."""

import os
import re
import shutil
from pathlib import Path

from repro.registry.case.files import files_under
from repro.registry.errors import HostFault, InputError
from repro.registry.util import printable, redact, trim
from repro.registry.verdict import DISK_FULL
from repro.runner.host.process import Stop, run_program
from repro.runner.uv import DISK_REMEDY

FULL_HASH = re.compile("[0-9a-f]{40}([0-9a-f]{24})?")
# Set inside a git hook, these would turn every command on the user's own repository.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class Git:
    def __init__(self, stop: Stop) -> None:
        self._stop = stop

    def ask(self, *arguments: str | Path) -> str | None:
        """Its output; None if it fails."""
        try:
            return self.require(*arguments)
        except HostFault:
            return None

    def require(self, *arguments: str | Path, index: Path | None = None) -> str:
        """`index` is a file for git to use in place of the repository's own index."""
        if not shutil.which("git"):
            raise HostFault("git is needed and was not found.", "Install it.")
        variables = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
        variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
        variables |= {"GIT_INDEX_FILE": str(index)} if index else {}
        finished = run_program(["git", *arguments], self._stop, variables)
        if finished.returncode:
            said = trim(redact(printable(finished.stderr)).strip(), 600)
            remedy = DISK_REMEDY if DISK_FULL.search(said) else "Check the address, the network and your access."
            raise HostFault(f"git failed: {said}", remedy)
        return finished.stdout

    def commit_of(self, repository: str, reference: str) -> str | None:
        """Without cloning. None for what only a clone can tell, such as a short hash in a remote repository."""
        if reference.startswith("-"):
            raise _no_reference(repository, reference)
        if "://" not in repository:
            if not Path(repository).is_dir() or self.ask("-C", repository, "rev-parse", "--git-dir") is None:
                raise InputError(f"{repository} is not a git repository.")
            if commit := self.ask("-C", repository, "rev-parse", "--verify", f"{reference}^{{commit}}"):
                return commit.strip()
            raise _no_reference(repository, reference)
        if FULL_HASH.fullmatch(reference):
            return reference
        listed = self.require("ls-remote", "--", repository, reference, f"{reference}^{{}}").splitlines()
        commits = {name: commit for commit, name in map(str.split, listed)}
        names = (
            f"{prefix}{reference}{peel}"
            for prefix in ("", "refs/", "refs/tags/", "refs/heads/")
            for peel in ("^{}", "")
        )
        commit = next((commits[name] for name in names if name in commits), None)
        if commit is None and not re.fullmatch("[0-9a-f]{4,}", reference):
            raise _no_reference(repository, reference)
        return commit

    def clone(self, repository: str, destination: Path) -> None:
        """With its history and tags, from which many projects take their version, and with no files yet."""
        how = "--filter=blob:none" if "://" in repository else "--shared"
        self.require("clone", "--quiet", "--no-checkout", how, "--", repository, destination)

    def check_out(self, repository: str, reference: str, destination: Path) -> str:
        self.clone(repository, destination)
        here = ("-C", destination)
        if self.ask(*here, "rev-parse", "--verify", f"{reference}^{{commit}}") is None:
            # A pull request's commit is on no branch.
            if not FULL_HASH.fullmatch(reference):
                raise _no_reference(repository, reference)
            self.require(*here, "fetch", "--quiet", "origin", reference)
        self.require(*here, "checkout", "--quiet", "--detach", reference)
        if (destination / ".gitmodules").exists():
            self.require(*here, "submodule", "update", "--quiet", "--init", "--recursive")
        return self.require(*here, "rev-parse", "HEAD").strip()

    def names(self, *arguments: str | Path) -> list[str]:
        """The paths that a command such as ls-files lists; none if it fails."""
        return sorted(filter(None, set((self.ask(*arguments, "-z") or "").split("\0"))))

    def working_files(self, folder: Path) -> list[Path]:
        """As they are now, committed or not, less what git ignores or a build left behind."""
        listed = self.names("-C", folder, "ls-files", "--cached", "--others", "--exclude-standard")
        if not listed:
            return [file for file in files_under(folder) if file.relative_to(folder).parts[0] not in ("build", "dist")]
        return [file for name in listed for file in files_under(folder / name)]


def _no_reference(repository: str, reference: str) -> InputError:
    return InputError(f"{redact(repository)} has no branch, tag or commit named {reference}.")
