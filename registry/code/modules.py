"""Which of a project's own files an import means."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from repro.registry.code.scopes import CodeScope, ImportedName


class OwnModules:
    def __init__(
        self, scopes: Mapping[Path, CodeScope], given: Iterable[Path], is_installed: Callable[[str], bool]
    ) -> None:
        """`is_installed` says whether a top-level module is known to come from a package too."""
        scripts = {path: scope for path, scope in scopes.items() if path.suffix == ".py"}
        self._scopes = {module_path(path): scope for path, scope in scripts.items()}
        self._folders = {folder for path in scripts for folder in path.parents}
        self._is_installed = is_installed
        self._main_roots = [root for path in given for root in (self._root(path / "_"), path / "src", Path.cwd())]
        self._found: dict[tuple[Path, str], Path | None] = {}

    def scope(self, module: Path) -> CodeScope | None:
        return self._scopes.get(module)

    def exists(self, module: Path) -> bool:
        return module in self._scopes or module in self._folders

    def find(self, imported: ImportedName, importer: Path) -> Path | None:
        """None if it belongs to another package."""
        parts = imported.module.split(".") if imported.module else []
        if imported.level:
            return importer.parents[min(imported.level, len(importer.parents)) - 1].joinpath(*parts)
        if (memo := (importer.parent, parts[0])) not in self._found:
            self._found[memo] = self._top(parts[0], importer)
        top = self._found[memo]
        return top and top.joinpath(*parts[1:])

    def _top(self, name: str, importer: Path) -> Path | None:
        near = [root / name for root in (self._root(importer), *self._main_roots)]
        if near[0] != module_path(importer) and _lies_by_a_script(near[0]):
            return near[0]
        if self._is_installed(name):
            # A mere folder of that name, or a module somewhere among the examples, does not hide the package.
            return next((path for path in near if path in self._scopes and path != module_path(importer)), None)
        return next(filter(self.exists, near), None) or self._packages.get(name)

    @cached_property
    def _packages(self) -> dict[str, Path]:
        return {path.name: path for path in self._scopes if path in self._folders and path.parent not in self._scopes}

    def _root(self, file: Path) -> Path:
        """The folder that must be on the import path for that file to be imported."""
        return next(folder for folder in file.parents if folder not in self._scopes or folder == folder.parent)


def _lies_by_a_script(module: Path) -> bool:
    """Such a module hides a package even if it is not among the files that were read."""
    folder = module.parent
    exists = module.with_suffix(".py").is_file() or (module / "__init__.py").is_file()
    return exists and not (folder / "__init__.py").is_file() and not any(folder.glob("*.dist-info"))


def module_path(file: Path) -> Path:
    return file.parent if file.name == "__init__.py" else file.with_suffix("")
