"""Carrying out a probe's orders in a process that shares no memory with repro. It imports next to nothing."""

import base64
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Orders = dict[str, Any]
"""As `Scratch.orders` makes them."""
Supervise = Callable[[Orders], dict[str, Any] | None]


def carry_out(orders: Orders, supervise: Supervise) -> dict[str, Any] | None:
    """What the supervisor saw, and the files that were wanted. None if repro went away first."""
    for folder in orders["folders"]:
        Path(folder).mkdir(parents=True, exist_ok=True)
    for path, content in orders["files"].items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(base64.b64decode(content))
    result = supervise(orders)
    return result and result | {name: _read(Path(path), orders["max_bytes"]) for name, path in orders["wanted"].items()}


def _read(path: Path, limit: int) -> str | None:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= limit:
            return base64.b64encode(path.read_bytes()).decode()
    return None
