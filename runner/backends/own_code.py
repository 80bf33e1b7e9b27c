"""The part of repro that also runs elsewhere: in containers, and on a cluster's workers."""

import hashlib
from functools import cache

from repro.registry.util import digest_of, packaged_files


@cache
def own_files() -> dict[str, bytes]:
    """By their path in site-packages."""
    files = ((name, *file) for name in ("registry", "runner") for file in packaged_files(f"repro.{name}"))
    return {f"repro/{name}/{path}": content for name, path, content in files if path.endswith((".py", ".toml"))}


@cache
def own_digest() -> str:
    return digest_of({path: hashlib.sha256(content).hexdigest() for path, content in own_files().items()})
