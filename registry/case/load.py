"""A script to probe: a case if it has a [tool.repro] table, else a bare script."""

import ast
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from repro.registry.case.concerns import Concern, parse_concern
from repro.registry.case.files import imported_files, modules_of, snapshot
from repro.registry.case.pytest import PYTEST, only_defines_tests, pytest_root, pytest_script
from repro.registry.case.table import CaseTable, Metadata, Variant, validated
from repro.registry.documents import Document, read_document
from repro.registry.errors import InputError
from repro.registry.model import Access, Base, Question, Recipe, Script, mode_for, read_script
from repro.registry.stated import StatedEnvironment
from repro.registry.util import absolute, did_you_mean, split_script


@dataclass(frozen=True)
class BareScript:
    id: str
    path: Path
    script: Script
    dependencies: Recipe
    selector: str | None = None
    """For pytest tests, what follows the file in the node id: empty for all of them. `script` then drives pytest."""
    test: str | None = None
    """Where it runs several tests, the node id of the one that is asked about."""
    stated: StatedEnvironment | None = None
    """The versions that come with it, as those of a bug report do."""
    document: Document | None = None
    """Set where `script` was made from a notebook, a transcript or a report."""

    @property
    def folder(self) -> Path:
        """What a probe's own folder stands for."""
        return self.path.parent if self.selector is None else pytest_root(self.path)

    @property
    def relative_path(self) -> str:
        return Path(os.path.relpath(self.path, self.folder)).as_posix()

    def recipe(self, variant: str | None = None) -> Recipe:
        if variant is not None:
            raise InputError(f"{self.path} is no case, so it has no variants.", "Give its arguments after `--`.")
        return self.dependencies


@dataclass(frozen=True)
class Case:
    id: str
    path: Path
    script: Script
    dependencies: Recipe
    table: CaseTable
    base: Base | None = None
    """With one, its question is no longer the plain one."""

    @property
    def package(self) -> str:
        return self.table.package

    @property
    def variants(self) -> dict[str, Variant]:
        """Workarounds and other variants."""
        return self.table.workarounds | self.table.variants

    @property
    def concerns(self) -> tuple[Concern, ...]:
        """Code that meets any one of these may reach the bug. With none, the case concerns all code."""
        return tuple(map(parse_concern, self.table.concerns))

    @property
    def access(self) -> Access:
        return Access(network=self.table.needs.network, variables=tuple(sorted(set(self.table.needs.secrets))))

    def question(self, variant: str | None = None) -> Question:
        """The case as it is written. Only answers to this are shown on its timeline, or published."""
        arguments, recipe = (variant,) if variant else (), self.recipe(variant).digest
        mode = mode_for(self.table.symptoms, self.package, self.table.reported.get(self.package))
        return Question(self.script.digest, arguments, self.access, recipe, self.package).in_mode(mode)

    @property
    def docstring(self) -> str:
        try:
            return ast.get_docstring(ast.parse(self.script.source)) or ""
        except (SyntaxError, RecursionError, MemoryError):  # It may be written for a newer Python than ours.
            return ""

    def recipe(self, variant: str | None = None) -> Recipe:
        """What every environment of this case holds, with its own package free to move."""
        if variant not in self._recipes:
            self._recipes[variant] = self._recipe(variant)
        return self._recipes[variant]

    @cached_property
    def _recipes(self) -> dict[str | None, Recipe]:
        return {}

    def _recipe(self, variant: str | None) -> Recipe:
        recipe = self.dependencies.holding(self.table.hold)
        if variant is not None:
            if variant not in self.variants:
                choices = f"It has: {', '.join(self.variants) or 'none'}."
                raise InputError(
                    f"{self.id} has no variant {variant!r}.", did_you_mean(variant, self.variants) or choices
                )
            recipe = recipe.requiring(self.variants[variant].dependencies).holding(self.variants[variant].hold)
        return recipe.freeing(self.package).over(self.base)


Target = Case | BareScript


def load_target(path: Path, selector: str = "") -> Target:
    """`selector` names pytest tests in the file, such as `::test_load`."""
    document = read_document(path)
    script = document.script if document else read_script(path)
    metadata = validated(Metadata, split_script(script.source, str(path)).metadata, str(path))
    dependencies = Recipe(requirements=tuple(sorted(metadata.dependencies)), requires_python=metadata.requires_python)
    if document:
        if selector:
            raise InputError(f"{path} is no file of tests, so {selector} names nothing in it.")
        return _of_document(path, document, dependencies)
    if selector or only_defines_tests(path):
        if metadata.tool.repro and not selector:
            raise InputError(f"{path} defines tests and runs none, so it would always pass.", "Call them in the case.")
        dependencies = dependencies if "pytest" in dependencies.held else dependencies.requiring([PYTEST])
        return BareScript(path.stem + selector, path, pytest_script(path, selector), dependencies, selector)
    if metadata.tool.repro is None:
        return BareScript(path.stem, path, replace(script, files=_siblings(path)), dependencies)
    return Case(path.stem, path, script, dependencies, metadata.tool.repro)


def _of_document(path: Path, document: Document, declared: Recipe) -> BareScript:
    folder = path.resolve().parent
    started = (absolute(folder / name) for name in document.runs_files if os.path.isfile(folder / name))  # noqa: PTH113
    starts = [*modules_of(document.script.source, folder), *(file for file in started if file.is_relative_to(folder))]
    beside = imported_files({*starts} - {path.resolve()}, [folder]) - {path.resolve()}
    files = snapshot({file.relative_to(folder).as_posix(): file for file in beside}) | dict(document.script.files)
    document = replace(
        document, assumed=[name for name in document.assumed if not modules_of(f"import {name}", folder)]
    )
    dependencies = declared.requiring([*document.requirements, *document.assumed])
    script = replace(document.script, files=files)
    return BareScript(path.stem, path, script, dependencies, stated=document.stated, document=document)


def _siblings(path: Path) -> dict[str, bytes]:
    path = path.resolve()  # As Python does, to find them.
    files = imported_files([path], [path.parent]) - {path}
    return snapshot({file.relative_to(path.parent).as_posix(): file for file in files})


def load_case(path: Path) -> Case:
    target = load_target(path)
    if isinstance(target, BareScript):
        raise InputError(f"{path}: tool.repro: expected this table, but it is missing.", "`repro new` writes one.")
    return target
