"""The SQLite database. Importing it loads SQLAlchemy, which is slow, so look-ups do so only if it exists."""

from repro.registry.store.store import Store

__all__ = ["Store"]
