"""Printed text and JSON as lines of words and numbers, and the pairing of two texts' lines."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from repro.registry.model import PYTHON_UNIT

STDOUT, STDERR = "standard output", "standard error"
NUMBER, ADDRESS, VERSION = "<number>", "<address>", "<version>"

Token = str | float
"""A whole number is an int."""

_TOKEN = re.compile(
    r"""(?xi)
    (?P<address>(?<=\ at\ )0x[0-9a-f]+\b|\b0x[0-9a-f]{9,15}\b)
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b(?:\d{4}-\d\d-\d\d[T\ _]|\d\d/\d\d/\d{4}\ )?\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?!\d)
    | \b(?:v?\d+\.\d+|v\d+)(?:\.\d+)+[\w+]*(?:\.(?:dev|post)\d+)?
    | (?P<number>(?<![\w.])[-+]?(?:
        (?:\d{1,300}(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?(?=[a-z]{0,7}(?!\w))  # A unit may follow.
        | (?a:nan|inf(?:inity)?)\b
    ))
    | \w+
    | \s+
    | \S
    """
)
_PROGRESS_BAR = re.compile(r"\d%\|[^|]*\| *[\d.]+\w?/|\[\d\d:\d\d.*[/?](it|s)\b")
_MAX_LINES_ALIGNED = 2000


class LikeAVersion(float):
    """Alone on its line, and the version of an installed package. It may be a result all the same."""


@dataclass(frozen=True)
class TokenLine:
    text: str
    tokens: tuple[Token, ...]

    @property
    def words(self) -> tuple[str, ...]:
        """What is left without the numbers' values."""
        return tuple(token if isinstance(token, str) else NUMBER for token in self.tokens)


def lines_of(text: str, packages: Mapping[str, str]) -> list[TokenLine]:
    """A script that prints the version of one of those `packages` does not change its output by that."""
    written = (line for line in text.split("\n") if line.strip() and not _PROGRESS_BAR.search(line))
    return [TokenLine(line, _without_padding(list(_tokens(line, packages)))) for line in written]


def json_as_text(text: str) -> str:
    """One line for each value, so that neither layout nor the order of keys counts."""
    try:
        return "\n".join(_leaves(json.loads(text), ""))
    except (ValueError, RecursionError):  # JSON Lines are lines already.
        return text


def paired(old: Sequence[TokenLine], new: Sequence[TokenLine]) -> Iterator[tuple[int | None, int | None]]:
    """The positions of the lines that stand for each other. None where only one text has a line."""
    olds, news = [line.words for line in old], [line.words for line in new]
    if olds == news or min(len(olds), len(news)) > _MAX_LINES_ALIGNED:
        yield from zip_longest(range(len(olds)), range(len(news)))
        return
    for _, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, olds, news, False).get_opcodes():
        yield from zip_longest(range(old_start, old_end), range(new_start, new_end))


def _without_padding(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Spaces beside a number only align it. Between words they are text, as a tokenizer's output shows."""

    def is_padding(at: int) -> bool:
        return str(tokens[at]).isspace() and not all(
            isinstance(token, str) for token in tokens[max(0, at - 1) : at + 2]
        )

    return tuple(token for at, token in enumerate(tokens) if not is_padding(at))


def _tokens(line: str, packages: Mapping[str, str]) -> Iterator[Token]:
    for found in _TOKEN.finditer(line):
        text = found[0]
        if found["address"]:
            yield ADDRESS
        elif _is_a_version(text, line[max(0, found.start() - 60) : found.start()], packages):
            yield VERSION
        elif found["number"] and "." in text and text == line.strip() and text in packages.values():
            yield LikeAVersion(text)
        elif found["number"]:
            yield int(text) if text.lstrip("+-").isdigit() else float(text)
        else:
            yield text


def _is_a_version(text: str, before: str, packages: Mapping[str, str]) -> bool:
    """One such as 2.0 may as well be a number, unless the word before it says otherwise."""
    if "." not in text[1:]:
        return False
    stated = text.removeprefix("v").partition("+")[0]
    names = [name for name, version in packages.items() if version == stated]
    if not (names or (PYTHON_UNIT in packages and stated.startswith(f"{packages[PYTHON_UNIT]}."))):
        return False
    label = before.lower().replace("_", "-").rstrip(" -:='\"")
    return text[0] == "v" or text.count(".") > 1 or label.endswith(("version", *names))


def _leaves(value: object, path: str) -> Iterator[str]:
    if value and isinstance(value, dict):
        for key in sorted(value):
            yield from _leaves(value[key], f"{path}.{key}" if path else key)
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield f"{path}: {json.dumps(value, ensure_ascii=False)}".removeprefix(": ")
