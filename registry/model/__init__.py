"""The values that are stored and exchanged."""
