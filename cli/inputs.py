"""Text that a command takes from a file or from standard input."""

import sys
from pathlib import Path

import click

from repro.registry.errors import InputError
from repro.registry.util import MIB, decode, read_bytes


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
