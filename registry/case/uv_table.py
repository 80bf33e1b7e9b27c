"""A script's [tool.uv] table. `uv run` obeys it, and repro, which chooses each environment itself, does not."""

from dataclasses import dataclass
from typing import Any

from packaging.utils import canonicalize_name

_UNRELEASED = frozenset(["git", "url", "path", "workspace"])
_DATES = "Dependencies are those of each release's day; hold one with --with."
_INDEXES = "Set UV_INDEX, or for torch's own builds give --torch-backend."
_ADVICE = {
    **dict.fromkeys(("exclude-newer", "exclude-newer-package"), _DATES),
    **dict.fromkeys(("index", "index-url", "extra-index-url", "find-links", "no-index", "torch-backend"), _INDEXES),
}


@dataclass(frozen=True)
class UvTable:
    unreleased: frozenset[str] = frozenset()
    """The packages that it takes from a repository, an address or a folder."""
    ignored: tuple[tuple[str, str], ...] = ()
    """Its other keys, each with what to do in its place."""


def uv_table(metadata: dict[str, Any]) -> UvTable:
    table = _table(_table(metadata.get("tool")).get("uv"))
    unreleased = set()
    ignored = {key: _ADVICE.get(key, "") for key in table if key != "sources"}
    for name, source in _table(table.get("sources")).items():
        if any(_table(choice).keys() & _UNRELEASED for choice in (source if isinstance(source, list) else [source])):
            unreleased.add(str(canonicalize_name(name)))
        else:
            ignored[f"sources.{name}"] = _INDEXES
    return UvTable(frozenset(unreleased), tuple(ignored.items()))


def _table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}
