"""Small pieces of sentences."""

from collections.abc import Sequence


def span(releases: Sequence[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    """Such as "a, b and 3 more"."""
    return separator.join(items[:limit]) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def one_line(text: str) -> str:
    return " ".join(text.split())
