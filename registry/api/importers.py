"""Which packages import a name from another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from repro.registry.api.facts import IMPORTS, Key
from repro.registry.api.package import PackageApi

# A wheel may hold scripts and tests, which nothing that users call imports.
_TOOL = re.compile(r"[ .](convert_\w+|tests?|examples|scripts)[ .]")


@dataclass(frozen=True)
class Importer:
    package: PackageApi
    versions: Sequence[str]
    """The releases in which some module imports the name with nothing to guard it."""
    when_loaded: bool
    """Whether any does so as the module loads, and not only in a function."""


def importer_of(package: PackageApi, dotted: str, within: str | None = None) -> Importer | None:
    """`dotted` is a name in a module, or a module. `within` narrows it to one importing module, guarded or not."""
    module, _, leaf = dotted.rpartition(".")
    keys = [key for key in package.named(leaf) if key.leaf == leaf and _source(key) == module]
    keys = [
        key for key in keys if (key.owner == f"{IMPORTS}{within} {module}" if within else not _TOOL.search(key.owner))
    ]
    imports = [(version, fact.flags) for key in keys for version, fact in package.timeline(key).items()]
    imports = [(version, flags) for version, flags in imports if within or "conditional" not in flags]
    importing = {version for version, _ in imports}
    versions = [version for version in package.versions if version in importing]
    return Importer(package, versions, any("late" not in flags for _, flags in imports)) if versions else None


def _source(key: Key) -> str | None:
    return key.owner.rpartition(" ")[2] if key.owner.startswith(IMPORTS) else None
