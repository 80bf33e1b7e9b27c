"""What a TARGET on the command line stands for, now that it may be a project's tests."""

import os
import shlex
from pathlib import Path

from repro.registry.case import BareScript, Target
from repro.registry.catalog import Catalog
from repro.registry.stated.declared import project_root, read_declaration
from repro.registry.util import absolute
from repro.runner.projects.notebook import in_its_project
from repro.runner.projects.target import ProjectCommand


def asked_for(name: str, catalog: Catalog, own_packages: bool) -> Target | ProjectCommand:
    """Tests run in their project, unless they have none or their packages are named, as `own_packages` says."""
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
    if root is None or own_packages or target.dependencies.names != {"pytest"}:
        return target
    declaration = read_declaration(root)
    is_declared = declaration.is_package or declaration.required or declaration.optional
    return _pytest(absolute(target.path), target.selector, root) if is_declared else target


def _pytest(path: Path, selector: str, root: Path) -> ProjectCommand:
    inside = path.relative_to(root).as_posix()
    node = ("./" if inside.startswith("-") else "") + inside + selector
    # A known bug is often marked xfail, and is to show when that test is named.
    command = shlex.join(["pytest", node, *(["--runxfail"] if selector else [])])
    return ProjectCommand(command, root, name=path.stem + selector)
