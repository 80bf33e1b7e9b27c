"""Loaded by each Python that a command starts. It makes the shared packages and the project importable.

This file runs on every Python from 3.6 on, and is part of the key of a command's results.
"""

import os
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder

settings = __import__("_repro_settings")


class ProjectFirst:
    """The project's own packages win over a release of it that some dependency has pulled in."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        spec = PathFinder.find_spec(name, [settings.ROOTS[name]]) if name in settings.ROOTS else None
        # Other packages may have a part in a namespace package.
        return spec if spec and spec.has_location else None


def start() -> None:
    if "REPRO_USED" in os.environ:
        open(os.environ["REPRO_USED"], "a").close()
    site.PREFIXES.append(settings.PREFIX)  # type: ignore[attr-defined, unused-ignore]
    # Ahead of what .pth files add, since an existing environment has one for the user's own folder.
    sys.path.extend([*settings.SHARED, *sorted(set(settings.ROOTS.values()))])
    for folder in settings.SHARED:
        site.addsitedir(folder)  # type: ignore[attr-defined, unused-ignore]
    sys.meta_path.insert(sys.meta_path.index(PathFinder), ProjectFirst)
    if "REPRO_REPORT" in os.environ:
        sys.path.insert(0, settings.HOOK)
    if os.path.exists(os.path.join(os.path.dirname(__file__), "_repro_prelude.py")):
        __import__("_repro_prelude")


start()
