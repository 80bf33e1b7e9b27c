"""Running a job with an interpreter on this machine."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from repro.registry.model import Evidence
from repro.registry.util import remove_tree
from repro.runner.host.process import Stop
from repro.runner.probe.job import Job
from repro.runner.probe.report import MAX_REPORT_BYTES, Layout, Written, evidence_from
from repro.runner.probe.scratch import Scratch, inherited
from repro.runner.probe.supervised import run_supervised

SCRATCH_PREFIX = "repro-"
_DEEPEST_SOCKET = f"/{SCRATCH_PREFIX}12345678/tmp/torch-shm-dir-123456/manager.sock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=_short_temporary_folder())).resolve()
    try:
        yield folder
    finally:
        remove_tree(folder)


def _short_temporary_folder() -> Path:
    """The usual one, unless that leaves no room for the path of a socket beneath it, as that of macOS does not."""
    usual = Path(tempfile.gettempdir()).resolve()
    fits = len(bytes(usual)) + len(_DEEPEST_SOCKET) < (108 if sys.platform == "linux" else 104)
    return usual if fits or os.name == "nt" or not os.access("/tmp", os.W_OK) else Path("/tmp")


def run_here(job: Job, python: Path, layout: Layout, variables: Mapping[str, str], stop: Stop) -> Evidence:
    """Runs in the empty folder `layout.scratch`, with `variables` on top of the usual ones."""
    scratch = Scratch(Path(layout.scratch))
    for folder in scratch.folders:
        Path(folder).mkdir()
    for path, content in scratch.files(job).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
    everything = {**variables_here(job, python, scratch), **variables}
    ended = run_supervised(scratch.command(python, job), Path(scratch.work), everything, job.supervision, stop)
    written = Written(*(_read(Path(getattr(scratch, name))) for name in Written._fields))
    return evidence_from(ended, written, layout, job)


def variables_here(job: Job, python: Path, scratch: Scratch) -> dict[str, str]:
    folders = [str(python.parent), str(_without_pip(Path(scratch.root))), os.environ.get("PATH", os.defpath)]
    return {**inherited(job), "PATH": os.pathsep.join(folders), **scratch.variables(job)}


def _without_pip(scratch: Path) -> Path:
    """A folder for PATH. Without it, a script that calls `pip install` would reach the user's own environment."""
    folder = scratch / "bin"
    folder.mkdir(exist_ok=True)
    for name in ("pip", "pip3"):
        (folder / name).write_text("#!/bin/sh\necho 'A probe has no pip: add packages with --with.' >&2\nexit 1\n")
        (folder / name).chmod(0o755)
    return folder


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_REPORT_BYTES else None
