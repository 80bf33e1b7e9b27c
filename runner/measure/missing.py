"""Failures for want of something that the script should have had beside it. No release is to blame for them."""

import glob
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from repro.registry.case import BareScript
from repro.registry.model import SCRIPT_FOLDER, Evidence, Raised, errors_of

_FOLDERS_SEARCHED = ("*", "*/*", "..", "../src")


def module_elsewhere(evidence: Evidence, target: BareScript) -> str | None:
    """Why it lacks a module that it reaches through `sys.path`, which no reading of its imports can follow."""
    module = next(filter(None, map(missing_import, errors_of(evidence))), None)
    sources = (target.script.source.encode(), *target.script.files.values())
    if module is None or not any(re.search(rb"sys\.path|addsitedir|chdir|_cd\(", source) for source in sources):
        return None
    patterns = (f"{folder}/{module}{ending}" for folder in _FOLDERS_SEARCHED for ending in (".py", "/__init__.py"))
    found = (path for pattern in patterns for path in sorted(glob.glob(pattern, root_dir=target.path.parent)))  # noqa: PTH207 (it keeps `..`)
    if (file := next(found, "").removesuffix("/__init__.py")) == "":
        return None
    if file.startswith(".."):
        command = shlex.quote(shlex.join(["python", os.path.relpath(target.path)]))
        return f"it imports {file}, and a probe has only its own folder. Run it in its project: --command {command}"
    return f"it imports {file}, and a probe runs in a folder of its own. Add --include {shlex.quote(file)}"


def missing_import(raised: Raised) -> str | None:
    """The top-level module that the script's own code could not import."""
    named = re.fullmatch(r"No module named '(\w+)'", raised.message)
    is_own = any(frame.file.startswith(SCRIPT_FOLDER) for frame in raised.frames[-1:])
    return named[1] if named and is_own and "ModuleNotFoundError" in raised.types else None


def absent_input(evidence: Evidence, source: str, folders: Sequence[Path]) -> str | None:
    """A file that the script names just once, to read it, and that the user does not have either.

    A name that it gives twice may be that of something which a release was to write.
    """
    for raised in errors_of(evidence):
        if "FileNotFoundError" not in raised.types:
            continue
        for path in re.findall(r"""["']([^"'\n]*\w\.\w+)["']""", source):
            top = next((part for part in PurePosixPath(path).parts if part not in ("/", "..")), path)
            is_named = re.search(rf"(?<![\w.-]){re.escape(path.removeprefix('./'))}(?![\w/-])", raised.message)
            is_alone = len(re.findall(rf"""["'](?:\.*/)*{re.escape(top)}["'/]""", source)) == 1
            is_there = any(os.path.exists(folder / os.path.expanduser(path)) for folder in folders)  # noqa: PTH110, PTH111 (Path raises)
            if is_named and is_alone and not is_there:
                return str(path)
    return None
