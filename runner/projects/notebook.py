"""A notebook in a project. It runs in its own folder of a snapshot, so it finds what it would find in Jupyter."""

import os
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from repro.registry.case import BareScript
from repro.registry.documents import Document
from repro.registry.stated.declared import project_root, read_declaration
from repro.registry.stated.labels import known_as
from repro.registry.util import absolute
from repro.runner.events import Observer, Remark
from repro.runner.projects.target import CommandTarget, ProjectCommand


@dataclass(frozen=True, kw_only=True)
class NotebookCommand(ProjectCommand):
    notebook: BareScript
    document: Document

    @property
    def words(self) -> list[str]:
        return [os.path.relpath(self.notebook.path), *super().words[2:]]

    def completing(self, target: CommandTarget, observer: Observer) -> CommandTarget:
        """Adds the notebook's code and packages to the project's snapshot."""
        notebook, document = self.notebook, self.document
        inside = (self.folder / _script_name(notebook.path)).relative_to(target.path).as_posix()
        helpers = {name: content for name, content in document.script.files.items() if name.startswith("_repro_")}
        script, without_project = (
            replace(snapshot, files={**snapshot.files, **helpers, inside: document.script.encoded()})
            for snapshot in (target.script, target.script_without_project)
        )
        target = replace(target, script=script, script_without_project=without_project, document=document)
        named = {*notebook.dependencies.names, *(notebook.stated.packages if notebook.stated else ())}
        unmet = {module for module in document.imports if known_as(module) not in named - {*document.assumed}}
        if unmet or document.installs_its_project or document.runs_files or self.extras:
            observer(Remark(f"It runs in a snapshot of {target.path}, with that project's packages."))
            added = notebook.dependencies.without(target.declaration.name).requirements
            return replace(
                target, dependencies=target.dependencies.requiring(added), stated=notebook.stated or target.stated
            )
        observer(Remark(f"It runs in a snapshot of {target.path}, with only the packages that it installs itself."))
        return replace(target, dependencies=notebook.dependencies, stated=notebook.stated, archives=())


def in_its_project(target: BareScript) -> BareScript | NotebookCommand:
    """Any other target stays as it is. So does a library's own example, if it installs a release of that library."""
    folder, document = absolute(target.path).parent, target.document
    root = project_root(folder) if document and document.is_notebook and os.name == "posix" else None
    if not (root and document) or read_declaration(root).name in target.dependencies.names - {*document.assumed}:
        return target
    command = shlex.join(["python", "--", _script_name(target.path)])
    return NotebookCommand(command, folder, name=target.id, notebook=target, document=document)


def _script_name(notebook: Path) -> str:
    return f"{notebook.name}.py"
