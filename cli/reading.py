"""Text that a command takes from a file or from standard input."""

import sys
from pathlib import Path

import click

from repro.registry.errors import InputError
from repro.registry.util.text import MIB, decode, read_bytes

STANDARD_INPUT = "standard input"


def read_input(name: str | None, limit: int, lenient: bool = False) -> tuple[str, str]:
    """The text, and what to call it in errors. `lenient` is for logs, in which a stray byte is no reason to stop."""
    if name is None and sys.stdin.isatty():
        click.echo("Reading standard input: paste the text, then press Ctrl-D (Ctrl-Z on Windows).", err=True)
    if name is None or name == "-":
        name, content = STANDARD_INPUT, sys.stdin.buffer.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"Standard input is too large: the limit is {limit / MIB:g} MiB.")
    else:
        content = read_bytes(Path(name), limit)
    try:
        return decode(content, name), name
    except InputError:
        if not lenient:
            raise
        return decode(content.decode("cp1252", "replace").encode(), name), name
