"""The output folder. Nothing in it that we did not write is ever removed, so it can be a git checkout with a CNAME."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.util import write_atomically

MANIFEST = ".repro-site.json"
_DRAFT_PREFIX = ".repro-draft-"


@contextmanager
def replacing_site(out: Path) -> Iterator[Path]:
    """Gives an empty folder, whose files become the site if the block ends well."""
    out = out.resolve()
    earlier = _files_of_earlier_site(out)
    out.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT_PREFIX, dir=out))
    try:
        yield draft
        written = {path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()}
        for folder in {(out / name).parent for name in written}:
            if not folder.resolve().is_relative_to(out):
                raise InputError(
                    f"{folder} is a link that leads out of the site.", "Remove it, or choose another --out."
                )
        # Both are listed while the files move, so that an interruption leaves a folder that is still known as ours.
        _write_manifest(out, earlier | written)
        for name in earlier - written:
            _remove(out, out / name)
        for name in written:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(out / name)
        _write_manifest(out, written)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _files_of_earlier_site(out: Path) -> set[str]:
    remedy = "Give --out a new or empty folder."
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, not a folder.", remedy)
    if not out.exists() or all(path.name.startswith(_DRAFT_PREFIX) for path in out.iterdir()):
        return set()
    try:
        return {str(name) for name in json.loads((out / MANIFEST).read_bytes())["files"]}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise InputError(f"{out} is not empty, and is not a site that repro wrote.", remedy) from None


def _write_manifest(out: Path, files: set[str]) -> None:
    write_atomically(out / MANIFEST, json.dumps({"files": sorted(files)}, indent=0))


def _remove(out: Path, path: Path) -> None:
    folder = path.parent.resolve()
    if not folder.is_relative_to(out) or not path.is_file():
        return
    path.unlink()
    while folder != out and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent
