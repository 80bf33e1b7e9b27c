"""Reading users' text."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from repro.registry.errors import InputError

MIB = 2**20


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content; refused without reading the rest if it is over `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise InputError(f"{path} is too large: the limit is {limit / MIB:g} MiB.")
    return content


def decode(content: bytes, origin: str, encoding: str = "utf-8", errors: str = "strict") -> str:
    """Text with Unix line ends. `encoding` applies unless the bytes are UTF-16 or UTF-32, or have a byte order mark."""
    if (detected := json.detect_encoding(content)) != "utf-8":
        encoding = detected
    try:
        text = content.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{origin}, line {line}: not valid {encoding} text.", "Save it as UTF-8.") from error
    except (LookupError, UnicodeError) as error:  # A script may declare any codec, such as hex.
        raise InputError(f"{origin} cannot be read as {encoding} text.", "Save it as UTF-8.") from error
    if "\0" in text or (not text.isascii() and re.search("[\ud800-\udfff]", text)):
        raise InputError(f"{origin} is not a text file.", "Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MIB) -> str:
    return decode(read_bytes(path, limit), str(path))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
