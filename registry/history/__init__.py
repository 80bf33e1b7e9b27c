"""What is known of a case across releases."""

from repro.registry.history.history import Histories, History, histories_of, history_of

__all__ = ["Histories", "History", "histories_of", "history_of"]
