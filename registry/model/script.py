"""The code that a probe runs."""

import hashlib
import io
import re
import shlex
import tokenize
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from repro.registry.errors import InputError
from repro.registry.util import MIB, decode, digest_of, read_bytes, split_script

MAX_SCRIPT_BYTES = MIB
_SHELL_SUFFIXES = (".sh", ".bash", ".zsh", ".fish", ".bat", ".cmd", ".ps1", ".slurm", ".sbatch")
_SHELL_LINE = re.compile(rb"#!.*\b(ba|da|z|k|fi)?sh\b")
_DATA_SUFFIXES = (".html", ".toml", ".yml", ".yaml", ".lock", ".ini", ".cfg")


@dataclass(frozen=True)
class LinkedFile:
    """A file that is too large to copy for each probe, as it was when the snapshot was taken."""

    path: Path
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)

    def is_like(self, path: Path) -> bool:
        return path.is_file() and replace(self.of(path), path=self.path) == self


@dataclass(frozen=True)
class Script:
    """A snapshot, so that editing a file during a search changes nothing."""

    filename: str
    source: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    """What lies beside the script when it runs, by relative path with forward slashes."""
    runs_tests: bool = False
    """Whether pytest, if it is started, is to record the result of each test."""
    linked: Mapping[str, LinkedFile] = field(default_factory=dict)
    """By their names in the folder that REPRO_DATA names. The script links to them, so `files` has their stamps."""
    outside: Sequence[Path] = ()
    """Folders that the script links to, and finds under REPRO_OUTSIDE."""

    @cached_property
    def digest(self) -> str:
        """Covers what runs. The file name and the metadata block do not."""
        code = split_script(self.source, self.filename).code
        return digest_of([code, {path: hashlib.sha256(content).hexdigest() for path, content in self.files.items()}])

    def encoded(self) -> bytes:
        return self.source.encode(_declared_encoding(self.source.encode()))


def read_script(path: Path) -> Script:
    content = read_bytes(path, MAX_SCRIPT_BYTES)
    suffix = path.suffix.lower()
    # Python would fail on these in every release, and that failure would be taken for the bug.
    if suffix in _SHELL_SUFFIXES or (suffix != ".py" and _SHELL_LINE.match(content)):
        raise InputError(
            f"{path} is a shell script, and repro runs Python.",
            f"Run it as a command: --command {shlex.quote(shlex.join(['bash', str(path)]))}",
        )
    if suffix in _DATA_SUFFIXES:
        raise InputError(f"{path} is not a Python script.", "Give the command that uses it with --command.")
    return Script(path.name, decode(content, str(path), _declared_encoding(content)))


def _declared_encoding(content: bytes) -> str:
    try:
        return tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError:
        return "utf-8"
