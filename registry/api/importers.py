"""Which packages import a name from another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from repro.registry.api.facts import IMPORTS, Key
from repro.registry.api.package import PackageApi

TOOL = re.compile(r"[ .](convert_\w+|tests?|examples|scripts)[ .]")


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
    start, end = f"{leaf}\t{IMPORTS}{f'{within} ' if within else ''}".encode(), f" {module}\t".encode()
    found = package.timelines_on("imports", lambda line: line.startswith(start) and end in line)
    timelines = (timeline for key, timeline in found.items() if within or not is_tool(key))
    imports = [(version, fact.flags) for timeline in timelines for version, fact in timeline.items()]
    imports = [(version, flags) for version, flags in imports if within or "conditional" not in flags]
    importing = {version for version, _ in imports}
    versions = [version for version in package.versions if version in importing]
    return Importer(package, versions, any("late" not in flags for _, flags in imports)) if versions else None


def is_tool(imported: Key) -> bool:
    """A wheel may hold scripts and tests, which nothing that users call imports."""
    return TOOL.search(imported.owner.rpartition(" ")[0] + " ") is not None
