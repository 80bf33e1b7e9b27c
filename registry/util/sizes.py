"""Sizes in bytes, as people write them."""

import re
from contextlib import suppress

from pydantic import ByteSize, TypeAdapter, ValidationError

from repro.registry.errors import InputError


def parse_size(text: str) -> int:
    with suppress(ValidationError):
        size = int(TypeAdapter(ByteSize).validate_python(re.sub("(?i)i$", "ib", text.strip())))
        # A bare number is more likely a forgotten unit than a count of bytes.
        if size == 0 or text.strip()[-1].isalpha():
            return size
    raise InputError(f"{text!r} is not a size.", "Write it with a unit, like 500MB or 20GB.")


def format_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
