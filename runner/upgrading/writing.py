"""Writing the proven versions into a constraints or requirements file, and leaving the rest of it as it is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from repro.registry.errors import InputError
from repro.registry.stated.requirement_lines import parsed, without_comment
from repro.registry.stated.sources import MAX_ENVIRONMENT_BYTES, NothingStated, read_environment
from repro.registry.util import exact_version, one_line, printable, read_text, some_of, write_atomically
from repro.runner.upgrading.result import ProvenUpgrade

_OUR_COMMENT = "# repro: "
_PIN = re.compile(r"(===?\s*)[^\s;#,]+")


class PinsFile:
    def __init__(self, path: Path) -> None:
        """It refuses at once a file that could not be written after an hour of probes."""
        self.path = path
        if path.suffix not in (".txt", ".in") or path.is_dir():
            raise InputError(f"--write {path}: it writes only constraints or requirements.", "Name a .txt or .in file.")
        if not path.parent.is_dir():
            raise InputError(f"--write {path}: there is no folder {path.parent}.")
        own = {_pinned_in(line) for line in self._text().splitlines()}
        with suppress(NothingStated):
            if own and (elsewhere := sorted(read_environment(path).packages.keys() - own)):
                raise InputError(
                    f"--write {path}: a file that it includes pins {some_of(elsewhere, 3)}, so the two would clash.",
                    "Write to that file.",
                )

    def write(self, result: ProvenUpgrade) -> None:
        old = self._text()
        lines = [line for line in old.splitlines() if not line.startswith(_OUR_COMMENT)]
        pinned = {name for line in lines if (name := _pinned_in(line))}
        # A short list of direct dependencies is to stay one.
        is_whole = not old.strip() or "constraint" in self.path.name or pinned >= result.before.keys()
        added = result.packages if is_whole else {held.package for held in result.held}
        lines += [f"{name}=={result.packages[name]}" for name in sorted(set(added) - pinned)]
        ending = "\r\n" if old and b"\r" in self.path.read_bytes() else "\n"
        write_atomically(self.path, "".join(line + ending for line in _updated(lines, result)).encode())

    def _text(self) -> str:
        text = read_text(self.path, MAX_ENVIRONMENT_BYTES) if self.path.exists() else ""
        if "--hash" in text or re.search(r"(?m)^[^#\n]*\\\r?$", text):
            remedy = "Write a constraints file, and compile this one again with it."
            raise InputError(f"--write {self.path}: it has hashes or continued lines, which would go stale.", remedy)
        return text


def _pinned_in(line: str) -> str | None:
    wanted = parsed(without_comment(line))
    return canonicalize_name(wanted.name) if wanted and exact_version(wanted) else None


def _updated(lines: list[str], result: ProvenUpgrade) -> Iterator[str]:
    reasons = {limited.package: limited.reason for limited in result.limited}
    reasons |= {held.package: f"held back, since {held.reason}" for held in result.held}
    for line in lines:
        name, wanted = _pinned_in(line), parsed(without_comment(line))
        # A line with a marker and another version is for another platform or Python.
        if not (name and wanted) or (wanted.marker and exact_version(wanted) != result.before.get(name)):
            yield line
        elif name in result.packages:
            yield from [_OUR_COMMENT + one_line(printable(reasons[name])).rstrip("\\")] if name in reasons else []
            moves = result.packages[name] != result.before.get(name) or "+" not in str(wanted.specifier)
            yield _PIN.sub(rf"\g<1>{result.packages[name]}", line, count=1) if moves else line
        elif name not in result.before:
            yield line
