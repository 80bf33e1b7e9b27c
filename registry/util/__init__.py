"""Helpers for text, files, names and values that know nothing of cases."""
