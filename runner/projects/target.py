"""From a command and a folder to a target."""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from repro.registry.case import BareScript
from repro.registry.case.pytest import PYTEST
from repro.registry.errors import InputError
from repro.registry.model import Recipe, Script
from repro.registry.stated.declared import Declaration, project_root, read_declaration
from repro.registry.stated.locked import VENV_NAMES, locked_environment
from repro.registry.util import absolute, digest_of, one_line, option_words, parse_requirement, redact, shorten, some_of
from repro.runner.events import Observer, Remark
from repro.runner.probe.scratch import own_source
from repro.runner.projects.installing import Installation, from_wheel, without_a_build, without_own_code
from repro.runner.projects.tree import WorkingTree, read_tree
from repro.runner.sources.archive import Archive
from repro.runner.sources.location import parse_location
from repro.runner.sources.wheels import BuildFailed, Wheels

_MAIN = "import _repro_command\n\n_repro_command.main()\n"
_LONGEST_NAME = 60


@dataclass(frozen=True)
class ProjectCommand:
    """What is asked for, before the project is read."""

    command: str
    """Words for a shell."""
    folder: Path = field(default_factory=Path.cwd)
    """Where it runs. The project is that folder or the nearest one above it."""
    extras: Sequence[str] = ()
    """The extras and groups to install. By default, all."""
    omitted: Sequence[str] = ()
    """Patterns, as in .gitignore, of what to leave out of the snapshot."""
    name: str = ""

    def __post_init__(self) -> None:
        if not self.command.strip():
            raise InputError("The command is empty.", "Give it in quotes, like --command 'pytest -k tok'.")

    @property
    def root(self) -> Path:
        return project_root(absolute(self.folder)) or absolute(self.folder)

    @property
    def words(self) -> list[str]:
        """The options that ask for it again."""
        extras, omitted = (("--extra", name) for name in self.extras), (("--omit", text) for text in self.omitted)
        return option_words(("--command", self.command), *extras, *omitted)


@dataclass(frozen=True, kw_only=True)
class CommandTarget(BareScript):
    """Its `path` is the project's top."""

    asked: ProjectCommand
    declaration: Declaration
    archives: Sequence[Archive] = ()
    """The project's dependencies that are not from an index."""
    script_without_project: Script

    @property
    def folder(self) -> Path:
        return self.path

    def yielding_to(self, packages: Collection[str]) -> Self:
        """If the project is among those, its own code and requirements make way for the version that is tried."""
        if self.declaration.name not in packages:
            return self
        rest = tuple(text for text in self.dependencies.requirements if text not in self.declaration.required)
        return replace(self, script=self.script_without_project, dependencies=Recipe(requirements=rest))

    def setting_aside(self, tests: Collection[str]) -> Self:
        """Pytest then leaves those tests out."""
        files = {**self.script.files, "_repro_set_aside.json": json.dumps(sorted(tests)).encode()}
        return replace(self, script=replace(self.script, files=files)) if tests else self


def command_target(
    asked: ProjectCommand,
    wheels: Wheels,
    observer: Observer,
    includes: Sequence[str | Path] = (),
    stated: Collection[str] | None = None,
) -> CommandTarget:
    """`stated` are the packages of the environments that it is to run in. Optional ones beyond them are not added."""
    root, folder = asked.root, absolute(asked.folder)
    if os.name != "posix":
        raise InputError("A command needs Linux or macOS.", "Use WSL.")
    if root in (Path.home(), root.parent):
        raise InputError(f"{root} is no project, and is too large to copy.", "Run repro in the project's folder.")
    _refuse_own_paths(asked.command, root)
    tree = read_tree(root, wheels.git, includes, asked.omitted, wheels.own_folders)
    if tree.too_large:
        left_out = some_of(tree.too_large, 5)
        observer(Remark(f"Left out of the snapshot for its size: {left_out}. --include adds it.", warning=True))
    installation = _installation(root, tree, wheels, observer)
    declaration = installation.declaration
    optional = declaration.chosen(asked.extras)
    if declaration.unread:
        observer(Remark(f"Left out, as not understood: {some_of(declaration.unread, 3)}", warning=True))
    # A project that declares nothing has only its environment to say what it needs.
    own_versions = locked_environment(root) if stated is None and not declaration.required else None
    if own_versions:
        observer(Remark(f"The project declares no dependencies, so its packages are those of {own_versions.origin}."))
        stated = own_versions.packages
    if stated is None and not asked.extras and len(declaration.optional) > 1:
        observer(Remark(f"With its extras and groups {some_of(declaration.by_default, 8)}. --extra chooses."))
    if stated is not None and not asked.extras:
        kept = {*stated, *declaration.addresses}
        optional = [text for text in optional if parse_requirement(text).name in kept or "pytest" in text]
    requirements = [*declaration.required, *optional]
    if re.search(r"\bpy\.?test\b", asked.command) and "pytest" not in {*_names(requirements), *(stated or ())}:
        requirements.append(PYTEST)
    requirements, archives = _with_archives(requirements, declaration, wheels)
    recipe = Recipe(
        requirements=tuple(sorted(set(requirements))),
        requires_python=declaration.requires_python,
        constraints=declaration.constraints,
        overrides=declaration.overrides,
    )
    script = partial(_script, asked.command, folder.relative_to(root).as_posix())
    return CommandTarget(
        asked.name or shorten(redact(one_line(asked.command)), _LONGEST_NAME),
        root,
        script(installation, tree),
        recipe,
        stated=own_versions,
        asked=asked,
        declaration=declaration,
        archives=archives,
        script_without_project=script(*without_own_code(installation, tree)),
    )


def _refuse_own_paths(command: str, root: Path) -> None:
    """By such a path, a probe would use the user's own folder and environment, whatever is being tried."""
    if re.search(rf"(?<![\w./-]){re.escape(str(root))}(?![\w.-])", command):
        raise InputError(f"The command names {root}, and a probe runs in a copy of it.", "Use relative paths.")


def _names(requirements: Iterable[str]) -> set[str]:
    return {parse_requirement(text).name for text in requirements}


def _installation(root: Path, tree: WorkingTree, wheels: Wheels, observer: Observer) -> Installation:
    declaration = read_declaration(root)
    if declaration.is_package:
        try:
            wheel = wheels.of_files(root, tree.sources, declaration.requires_python)
            return from_wheel(wheel.path, declaration, tree.copied)
        except BuildFailed as failure:
            observer(Remark(f"The project is used from its folder, uninstalled. {failure.message}", warning=True))
    return without_a_build(declaration, tree.copied)


def _with_archives(texts: Iterable[str], declaration: Declaration, wheels: Wheels) -> tuple[list[str], list[Archive]]:
    plain, archives = [], {archive.name: archive for archive in wheels.split(declaration.unnamed)[1]}
    for wanted in map(parse_requirement, texts):
        address = declaration.addresses.get(wanted.name) or wanted.url
        if wanted.name == declaration.name or (address and wanted.marker and not wanted.marker.evaluate()):
            continue
        if address and not re.match("https?:", address) and (location := parse_location(address)):
            extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
            archives[wanted.name] = wheels.of(replace(location, name=wanted.name, extras=extras))
        elif wanted.name not in archives:
            plain.append(f"{wanted.name} @ {address}" if address else str(wanted))
    return plain, list(archives.values())


def _script(command: str, folder: str, installation: Installation, tree: WorkingTree) -> Script:
    # The file keeps its own name at the end, since some libraries resolve a link before they look at its suffix.
    names = {name: f"{digest_of(name)}-{Path(name).name[-100:]}" for name in tree.data}
    tops = {name.partition("/")[0] for name in (*tree.copied, *tree.data, *tree.links, *tree.outside, *tree.empty)}
    orders = {
        "command": command.strip(),
        "folder": folder,
        "roots": installation.roots,
        "scripts": installation.scripts,
        "executables": sorted(tree.executables),
        "data": {name: [names[name], file.size, file.modified_ns] for name, file in tree.data.items()},
        "links": tree.links,
        "outside": {name: str(target) for name, target in tree.outside.items()},
        "empty": sorted(tree.empty),
        "venvs": sorted({*tree.venvs, *VENV_NAMES[:1]} - tops),
    }
    ours = {f"_repro_{name}": own_source(name) for name in ("command.py", "startup.py")}
    ours["_repro_command.json"] = json.dumps(orders, sort_keys=True).encode()
    generated = {name: content for name, content in installation.files.items() if name not in tree.data}
    return Script(
        "_repro_main.py",
        _MAIN,
        tree.copied | generated | ours,
        runs_tests=True,
        linked={names[name]: file for name, file in tree.data.items()},
        outside=sorted(set(tree.outside.values())),
    )
