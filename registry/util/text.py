"""The one place where users' text is read, and where ours is made fit to store or show."""

import json
import os
import re
from pathlib import Path

from repro.registry.errors import InputError

MIB = 2**20

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_TOKEN = re.compile(
    r"\b(?:hf_[A-Za-z0-9]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|pypi-[\w-]{40,}"
    r"|sk-[\w-]{20,}|AKIA[0-9A-Z]{16}|xox[abprs]-[\w-]{10,})"
    r"|(?<=Bearer )[\w.~+/=-]{16,}"
)
_HOME_FOLDER = re.compile(r"(?<![\w.>-])(?:/home/|/Users/|[A-Za-z]:\\Users\\)[^/\\\s\"']+")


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
    if "\0" in text:
        raise InputError(f"{origin} is not a text file.", "Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MIB) -> str:
    return decode(read_bytes(path, limit), str(path))


def printable(text: str) -> str:
    """Without anything that a terminal or an XML parser would act on."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def without_credentials(text: str) -> str:
    return _TOKEN.sub("<token>", _URL_CREDENTIALS.sub("", text))


def redact(text: str) -> str:
    """Without tokens, passwords in addresses, or home folders."""
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises where there is none)
    if len(home) > 1:
        text = re.sub(rf"(?<![\w.>-]){re.escape(home)}(?![\w.-])", "~", text)
    return _HOME_FOLDER.sub("~", without_credentials(text))


def trim(text: str, limit: int) -> str:
    """At most about `limit` characters: the start and, at greater length, the end, where errors are."""
    if len(text) <= limit:
        return text
    head = limit // 4
    return f"{text[:head]}\n[… trimmed …]\n{text[head - limit :]}"


def shorten(line: str, limit: int) -> str:
    return line if len(line) <= limit else line[: limit - 1] + "…"
