"""Small pieces of sentences."""

from collections.abc import Sequence
from datetime import UTC, datetime

TRIMMED = "\n[… trimmed …]\n"


def span(releases: Sequence[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    """Such as "a, b and 3 more"."""
    return separator.join(items[:limit]) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def one_line(text: str) -> str:
    return " ".join(text.split())


def option_words(*options: tuple[str, str | bool | None]) -> list[str]:
    """Back to the words of a command line. An option without a value is left out."""
    return [word for name, value in options if value for word in ([name] if value is True else [name, value])]


def timestamp(moment: datetime | None) -> str | None:
    return None if moment is None else moment.astimezone(UTC).isoformat(timespec="seconds")


def trim(text: str, limit: int) -> str:
    """At most about `limit` characters: the start and, at greater length, the end, where errors are."""
    if len(text) <= limit:
        return text
    head = limit // 4
    return text[:head] + TRIMMED + text[head - limit :]


def shorten(line: str, limit: int) -> str:
    return line if len(line) <= limit else line[: limit - 1] + "…"
