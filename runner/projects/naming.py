"""What a TARGET on the command line stands for: a case, a script, or a project's tests."""

import os
import shlex
from collections.abc import Collection
from pathlib import Path

from packaging.utils import canonicalize_name

from repro.registry.case import BareScript, Target
from repro.registry.catalog import Catalog
from repro.registry.stated.declared import Declaration, project_root, read_declaration
from repro.registry.util import absolute, parse_requirement
from repro.runner.projects.notebook import in_its_project
from repro.runner.projects.target import ProjectCommand
from repro.runner.sources.location import parse_location


def asked_for(name: str, catalog: Catalog, chosen: Collection[str] = ()) -> Target | ProjectCommand:
    """Tests run in their project, unless they have none, list their own packages, or are to try another copy of it.

    `chosen` is what --with and --pkg name.
    """
    if name not in catalog.cases and os.path.isdir(name):  # noqa: PTH112 (Path raises on an overlong name)
        folder = absolute(Path(name))
        beside = Path.cwd() if folder.is_relative_to(Path.cwd()) and Path.cwd() != Path.home() else folder
        return _pytest(folder, "", project_root(folder) or beside)
    target = catalog.target(name)
    if not isinstance(target, BareScript):
        return target
    if target.selector is None:
        return in_its_project(target)
    root = project_root(absolute(target.path).parent)
    if root is None or target.dependencies.names != {"pytest"}:
        return target
    declaration = read_declaration(root)
    is_declared = declaration.is_package or declaration.required or declaration.optional
    if not is_declared or any(_is_the_project(text, root, declaration) for text in chosen):
        return target
    return _pytest(absolute(target.path), target.selector, root)


def _is_the_project(text: str, root: Path, declaration: Declaration) -> bool:
    location = parse_location(text)
    if location and location.path and absolute(location.path) == root:
        return True
    name = location.name if location else parse_requirement(text).name
    # What only setup.py knows, the folder is most often named after.
    return name is not None and canonicalize_name(name) == (declaration.name or canonicalize_name(root.name))


def _pytest(path: Path, selector: str, root: Path) -> ProjectCommand:
    inside = path.relative_to(root).as_posix()
    node = ("./" if inside.startswith("-") else "") + inside + selector
    # A known bug is often marked xfail, and is to show when that test is named.
    command = shlex.join(["pytest", node, *(["--runxfail"] if selector else [])])
    return ProjectCommand(command, root, name=path.stem + selector)
