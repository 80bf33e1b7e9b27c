"""A repository's history. A local one is only ever read; any other is cloned once, into the cache."""

import re
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from packaging.version import InvalidVersion, Version

from repro.registry.case.files import files_under
from repro.registry.errors import HostFault, InputError
from repro.registry.util import MIB, digest_of, without_credentials
from repro.runner.events import Observer, Remark, ignore
from repro.runner.host.process import Stop
from repro.runner.sources.copies import FULL_HASH, Git

MAX_CHECKOUT_BYTES = 64 * MIB
_ADDRESS = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:")
_PULL_REQUEST = re.compile(r"\AMerge pull request #(\d+)|\A.*\(#(\d+)\)$|^See merge request \S*!(\d+)$", re.M)
_TAG = re.compile(r"(?:(.+?)[-_/@]|(?=v?\d))v?(\d.*)")
_KINDS = ("heads", "tags")


@dataclass(frozen=True)
class Commit:
    hash: str
    parents: tuple[str, ...]
    date: datetime
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def pull_request(self) -> int | None:
        found = _PULL_REQUEST.search(self.message)
        return int(next(filter(None, found.groups()))) if found else None


class Repository:
    def __init__(self, address: str, cache: Path, stop: Stop, observer: Observer = ignore) -> None:
        self.shown = without_credentials(address)
        self._observer = observer
        self._git = Git(stop)
        self._is_clone = _ADDRESS.match(address) is not None
        self._up_to_date = not self._is_clone
        if self._is_clone:
            self.folder = cache / "repositories" / digest_of(address)
            self._clone(address)
        else:
            self.folder = Path(address).expanduser().resolve()
            if not self.folder.is_dir() or self._ask("rev-parse", "--git-dir") is None:
                raise InputError(f"{address} is not a git repository.", "Give --repo a clone's folder or an address.")
            self.folder = Path(self._ask("rev-parse", "--show-toplevel") or self.folder)

    def resolve(self, revision: str, package: str) -> str:
        """A version of `package` stands for its tag."""
        # A name may have moved, but a hash never does.
        if not (re.fullmatch("[0-9a-f]{7,}", revision) and self._hash_of(revision)):
            self._update()
        found = self._hash_of(revision) or self._hash_of(revision.removeprefix("origin/"))
        found = found or self._hash_of(f"origin/{revision}") or self.release_commit(package, revision)
        if not found and self._is_clone and FULL_HASH.fullmatch(revision):
            self._ask("fetch", "--quiet", "origin", revision)  # A pull request's commit is on no branch.
            found = self._hash_of(revision)
        if not found:
            remedy = None if self._is_clone else "If the clone is old or shallow, fetch the rest with its tags."
            raise InputError(f"{self.shown} has no branch, tag or commit named {revision}.", remedy)
        return found

    def release_commit(self, package: str, version: str) -> str | None:
        """By its tag, which may be spelt 1.2, v1.2.0, package-1.2 or rel_1_2."""
        self._update()
        prefixes = (package, f"python-{package}", "", "release", "releases", "rel", "version")
        fitting = []
        for tag in self._read("tag", "--list").split():
            parts = _TAG.fullmatch(tag)
            prefix = re.sub("[-_.]+", "-", parts[1] or "").lower() if parts else None
            if parts and prefix in prefixes and _same_version(parts[2].replace("_", "."), version):
                fitting.append((prefixes.index(prefix), parts[2] != version, tag))
        return self._hash_of(f"refs/tags/{min(fitting)[2]}") if fitting else None

    def commit(self, commit: str) -> Commit:
        fields = self._read("rev-list", "--max-count=1", "--format=%P%n%cI%n%B", commit)
        _, parents, date, message = f"{fields}\n".split("\n", 3)
        return Commit(commit, tuple(parents.split()), datetime.fromisoformat(date), message.strip())

    def parents(self, commit: str) -> tuple[str, ...]:
        return self.commit(commit).parents

    def merge_base(self, one: str, another: str) -> str | None:
        return self._ask("merge-base", one, another)

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.merge_base(ancestor, descendant) == ancestor

    def between(self, known: list[str], newest: str) -> list[str]:
        """Every commit in `newest` that none of `known` has, parents first."""
        return self._read("rev-list", "--topo-order", "--reverse", newest, "--not", *known).split()

    def line(self, ancestor: str, descendant: str) -> list[str]:
        """From the one to the other, by first parents, as far back as they descend from `ancestor`."""
        span = f"{ancestor}..{descendant}"
        descendants = set(self._read("rev-list", "--ancestry-path", span).split())
        first_parents = self._read("rev-list", "--first-parent", "--reverse", span).split()
        return [ancestor, *(commit for commit in first_parents if commit in descendants)]

    def best_to_try(self, older: str, newer: str) -> list[str]:
        """git's order of preference for bisecting the first parents between the two."""
        ranked = self._read("rev-list", "--bisect-all", "--first-parent", newer, "--not", older)
        return [line.split()[0] for line in ranked.splitlines()]

    def require_whole_history(self, older: str, newer: str) -> None:
        cut_off = self._read("rev-list", "--max-parents=0", f"{older}...{newer}")
        if cut_off and self._read("rev-parse", "--is-shallow-repository") == "true":
            raise InputError(f"{self.shown} is a shallow clone.", "Run `git fetch --unshallow` in it.")
        if self.merge_base(older, newer) is None:
            raise InputError(f"{older[:10]} and {newer[:10]} share no history.")

    def fetch_files(self, commit: str) -> None:
        """Makes sure that the commit can be checked out from `folder`."""
        if "\n?" not in self._read("rev-list", "--objects", "--no-walk", "--missing=print", commit):
            return
        if not self._is_clone:
            raise InputError(
                f"{self.shown} is a partial clone without the files of {commit[:10]}, and repro will not change it.",
                "Give --repo the repository's address instead.",
            )
        # A diff downloads all that it lacks in one request.
        self._read("diff", "--shortstat", self._read("hash-object", "-t", "tree", "--stdin"), commit)

    def files(self, commit: str, folder: str) -> dict[str, bytes]:
        """What the commit has in that folder, by relative path."""
        self.fetch_files(commit)
        with tempfile.TemporaryDirectory(prefix="repro-checkout-", ignore_cleanup_errors=True) as scratch:
            tree = Path(scratch).resolve() / "tree"
            self._git.check_out(str(self.folder), commit, tree)
            root = tree / folder
            # A link in a stranger's repository must not hand one of this machine's files to the probe.
            files = [file for file in files_under(root) if file.resolve().is_relative_to(tree)] if root.is_dir() else []
            if sum(file.stat().st_size for file in files) > MAX_CHECKOUT_BYTES:
                raise InputError(
                    f"The checkout of {commit[:10]} is over {MAX_CHECKOUT_BYTES // MIB} MiB.",
                    "Point import_path at the folder that the script imports from.",
                )
            return {file.relative_to(root).as_posix(): file.read_bytes() for file in files}

    def _clone(self, address: str) -> None:
        # The address may hold a password, and git keeps it in the clone.
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder.with_suffix(".lock")):
            if self.folder.is_dir():
                return
            self._observer(Remark(f"Cloning {self.shown}."))
            with tempfile.TemporaryDirectory(dir=self.folder.parent, ignore_cleanup_errors=True) as scratch:
                try:
                    self._git.require(
                        "clone", "--quiet", "--bare", "--filter=blob:none", "--", address, f"{scratch}/git"
                    )
                except HostFault as fault:
                    raise HostFault(
                        f"The repository {self.shown} cannot be reached. {fault.message}",
                        "Check the address and the network, or give a local clone with --repo PATH.",
                    ) from fault
                Path(scratch, "git").rename(self.folder)
            self._up_to_date = True

    def _update(self) -> None:
        if self._up_to_date:
            return
        self._up_to_date = True
        with FileLock(self.folder.with_suffix(".lock")):
            fetched = self._ask("fetch", "--quiet", "--prune", "origin", *(f"+refs/{k}/*:refs/{k}/*" for k in _KINDS))
        if fetched is None:
            self._observer(Remark(f"{self.shown} cannot be reached. Using the earlier clone.", warning=True))

    def _hash_of(self, revision: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def _ask(self, *arguments: str) -> str | None:
        answer = self._git.ask("-C", self.folder, *arguments)
        return answer and answer.strip()

    def _read(self, *arguments: str) -> str:
        return self._git.require("-C", self.folder, *arguments).strip()


def _same_version(one: str, another: str) -> bool:
    try:
        return Version(one) == Version(another)
    except InvalidVersion:
        return False
