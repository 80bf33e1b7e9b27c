"""The part of repro that also runs elsewhere: in containers, and on a cluster's workers."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable

from repro.registry.util.value import digest_of


@cache
def own_files() -> dict[str, bytes]:
    """By their path in site-packages."""
    packages = ("repro.registry", "repro.runner")
    return dict(file for name in packages for file in _files_in(resources.files(name), name.replace(".", "/")))


@cache
def own_digest() -> str:
    return digest_of({path: hashlib.sha256(content).hexdigest() for path, content in own_files().items()})


def _files_in(folder: Traversable, path: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_in(entry, f"{path}/{entry.name}")
        elif entry.name.endswith((".py", ".toml")):
            yield f"{path}/{entry.name}", entry.read_bytes()
