"""The patterns and word lists of `registry/stated/`, for the browser's reader, so that each is written only once."""

import re

from repro.registry.stated import conda, conda_files, environment, extras, labels, listing, locks, projects, sources
from repro.registry.stated import requirement_lines as lines
from repro.site.api_rules import for_scripts
from repro.site.render import Renderer

_PATH = "data/upgrade/stated.js"
_MODULES = (conda, conda_files, environment, extras, labels, listing, locks, projects, lines, sources)


def write_reader_data(renderer: Renderer) -> None:
    """Each module's constants, by their names without the underscore."""
    constants = {
        module.__name__.rpartition(".")[2]: {
            name.lstrip("_"): _plain(value) for name, value in vars(module).items() if name.isupper()
        }
        for module in _MODULES
    }
    renderer.data(_PATH, constants, assign_to="window.reproStatedConstants")


def _plain(value: object) -> object:
    if isinstance(value, re.Pattern):
        source, flags = for_scripts(value)
        return {"pattern": source, "flags": flags}
    if isinstance(value, frozenset):
        return {"set": sorted(value)}
    if isinstance(value, dict):
        return {"map": list(value.items())}
    return list(map(_plain, value)) if isinstance(value, tuple) else value
