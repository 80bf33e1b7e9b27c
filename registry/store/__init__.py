"""The SQLite database. `Store` loads more than a look-up needs, so it is imported only when it is asked for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from repro.registry.store.store import Store

__all__ = ["Store"]


def __getattr__(name: str) -> "type[Store]":
    if name != "Store":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from repro.registry.store.store import Store

    return Store
