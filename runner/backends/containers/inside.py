"""The first process of a probe's container. It lays out the scratch folder, supervises the probe, and reports.

It starts once per plain probe, so it imports little but the supervisor.
"""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from repro.runner.probe import supervisor
from repro.runner.probe.orders import Orders, Supervise, carry_out

# Where the base image and the GPU runtime put their libraries.
_FROM_THE_IMAGE = ("LD_LIBRARY_PATH",)
_REWRITTEN_BYTES = 4096
"""The files that the hub's client changes in place are its tiny references."""


def run(orders: Orders, supervise: Supervise) -> dict[str, Any] | None:
    bytecode = Path(orders["variables"]["PYTHONPYCACHEPREFIX"])
    _link_bytecode(orders["bytecode"], bytecode)
    for theirs, ours in orders["models"].items():
        # The hub's client writes to its cache even when it downloads nothing.
        with suppress(OSError):
            ignore = shutil.ignore_patterns(".locks", "*.lock", "*.incomplete")
            shutil.copytree(theirs, ours, symlinks=True, ignore=ignore, copy_function=_link_or_copy)
    search_path = os.pathsep.join([str(Path(orders["command"][0]).parent), os.environ.get("PATH", os.defpath)])
    inherited = {name: os.environ[name] for name in _FROM_THE_IMAGE if name in os.environ}
    result = carry_out(orders | {"variables": {**inherited, "PATH": search_path, **orders["variables"]}}, supervise)
    return result and result | {"compiled": _compiled_sources(bytecode), "reached_limit": _reached_memory_limit()}


@cache
def _link_bytecode(shared: str, own: Path) -> None:
    """A link for each file, in folders of the probe's own: what it compiles goes no further than this container."""
    with suppress(OSError):
        shutil.copytree(shared, own, copy_function=os.symlink, ignore_dangling_symlinks=True, dirs_exist_ok=True)


def _link_or_copy(source: str, target: str) -> None:
    if Path(source).parent.name != "blobs" and Path(source).stat().st_size < _REWRITTEN_BYTES:
        shutil.copyfile(source, target)
    elif os.access(source, os.R_OK):
        Path(target).symlink_to(source)


def _compiled_sources(prefix: Path) -> list[str]:
    return [
        f"{folder.removeprefix(str(prefix))}/{name.rsplit('.', 2)[0]}.py"
        for folder, _, names in os.walk(prefix)
        for name in names
        if name.endswith(".pyc") and not Path(folder, name).is_symlink()
    ]


def _reached_memory_limit() -> bool | None:
    """None if the kernel does not say."""
    cgroup = Path("/sys/fs/cgroup")
    with suppress(OSError):
        return re.search(r"(?m)^max 0$", (cgroup / "memory.events").read_text()) is None
    with suppress(OSError):
        peak, limit = (int((cgroup / f"memory/memory.{name}_in_bytes").read_text()) for name in ("max_usage", "limit"))
        return peak > 0.98 * limit
    return None


if __name__ == "__main__":
    sys.stdout.write("\n" + json.dumps(run(json.loads(sys.stdin.buffer.readline()), supervisor.supervise)) + "\n")
    sys.stdout.flush()
