"""Searches as pure functions over a callback. Nothing here runs a probe."""
