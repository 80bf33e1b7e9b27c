"""What a command takes from files or from standard input."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from repro.cli.terminal import warn
from repro.registry.catalog import Catalog
from repro.registry.errors import InputError
from repro.registry.knowledge import unreadable_results
from repro.registry.util import MIB, decode, read_bytes

_T = TypeVar("_T")


def read_input(name: str | None, limit: int, errors: str = "strict") -> tuple[str, str]:
    """The text, and what to call it in errors."""
    if name is None and sys.stdin.isatty():
        click.echo("Reading standard input: paste the text, then press Ctrl-D (Ctrl-Z on Windows).", err=True)
    if name is None or name == "-":
        name, content = "standard input", sys.stdin.buffer.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"Standard input is too large: the limit is {limit / MIB:g} MiB.")
    else:
        content = read_bytes(Path(name), limit)
    return decode(content, name, errors=errors), name


def without_damaged_cases(catalog: Catalog, work: Callable[[Catalog], _T]) -> _T:
    """For commands that only show cases: a gate must stop at results that it cannot read."""
    try:
        return work(catalog)
    except InputError:
        # Looking for the damage first would read every file twice, each time.
        if not (damaged := unreadable_results(catalog.cases.values())):
            raise
    for case_id, error in damaged.items():
        warn(f"left out {case_id}, whose results cannot be read. {error.message}")
    readable = {case_id: case for case_id, case in catalog.cases.items() if case_id not in damaged}
    return work(Catalog(readable, catalog.malformed | damaged, catalog.folders))
