"""One copy of a project's large files, which all its probes link to. A probe that writes there spoils only the copy."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.model import LinkedFile, Script
from repro.registry.util import MIB, digest_of, folder_lock, format_size
from repro.runner.events import Observer, Remark

OMIT_REMEDY = "If the command does without it, leave it out with --omit."
_WORTH_ANNOUNCING_BYTES = 200 * MIB


class LinkedData:
    def __init__(self, home: Home, observer: Observer) -> None:
        self._folder = home.linked_data
        self._observer = observer

    def variables(self, script: Script) -> dict[str, str]:
        """For a probe on this machine."""
        if missing := [folder for folder in script.outside if not folder.is_dir()]:
            raise InputError(f"The project links to {missing[0]}, which this machine cannot see.", OMIT_REMEDY)
        return {"REPRO_DATA": str(self.folder_for(script))} if script.linked else {}

    def folder_for(self, script: Script) -> Path:
        """Whatever an earlier probe changed there is copied again."""
        folder = self._place_of(script)
        with folder_lock(folder):
            folder.chmod(0o755)
            stale = {name: file for name, file in script.linked.items() if not file.is_like(folder / name)}
            if (size := sum(file.size for file in stale.values())) > _WORTH_ANNOUNCING_BYTES:
                self._observer(Remark(f"Copying {format_size(size)} of the project's data, once for all probes."))
            for name, file in stale.items():
                with _drafted(folder / name, file) as draft:
                    shutil.copy(unchanged(file), draft)
        return folder

    def receive(self, script: Script, contents: Mapping[str, bytes]) -> list[str]:
        """For a worker, which may not see the project. It keeps what was sent, and says what it still lacks."""
        if not script.linked:
            return []
        folder = self._place_of(script)
        with folder_lock(folder):
            for name, content in contents.items():
                with _drafted(folder / name, script.linked[name]) as draft:
                    draft.write_bytes(content)
            return [
                name for name, file in script.linked.items() if not any(map(file.is_like, (folder / name, file.path)))
            ]

    def _place_of(self, script: Script) -> Path:
        return self._folder / digest_of(os.path.commonpath([file.path.parent for file in script.linked.values()]))


def unchanged(file: LinkedFile) -> Path:
    if not file.is_like(file.path):
        raise InputError(f"{file.path} changed after the snapshot was taken.", OMIT_REMEDY)
    return file.path


@contextmanager
def _drafted(path: Path, original: LinkedFile) -> Iterator[Path]:
    draft = path.with_name(".draft")
    yield draft
    draft.chmod(draft.stat().st_mode | 0o644)  # A container's user is not the owner.
    os.utime(draft, ns=(original.modified_ns, original.modified_ns))
    draft.replace(path)
