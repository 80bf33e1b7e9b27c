"""Sizes in bytes, as people write them."""

import re

from repro.registry.errors import InputError


def parse_size(text: str) -> int:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?\s*", text, re.I)
    if not found or (not found[2] and float(found[1]) and "b" not in text.lower()):
        raise InputError(f"{text!r} is not a size.", "Write it with a unit, like 500MB or 20GB.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** (" kmgt".index((found[2] or " ").lower())))


def format_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
