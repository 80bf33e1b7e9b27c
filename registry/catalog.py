"""Folders of cases."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from pathlib import Path

from repro.registry.cache import LookupCache
from repro.registry.case import Case, Target, load_case, load_target
from repro.registry.errors import InputError
from repro.registry.model.script import MAX_SCRIPT_BYTES
from repro.registry.util import did_you_mean, package_name, read_bytes, shorten

BUILTIN = "builtin"


@dataclass(frozen=True)
class Catalog:
    cases: dict[str, Case]
    malformed: dict[str, InputError]
    """By id. One bad file hides no other case."""
    folders: Sequence[Path] = ()

    def case(self, case_id: str) -> Case:
        if case_id in self.malformed:
            raise self.malformed[case_id]
        if case_id not in self.cases:
            remedy = did_you_mean(case_id, self.cases) or "`repro list` shows the cases."
            raise InputError(f"There is no case or file named {case_id!r}.", remedy)
        return self.cases[case_id]

    def target(self, name: str) -> Target:
        """A case by its id, any script by its path, or pytest tests by their node id."""
        file, separator, test = name.partition("::")
        if name not in self.cases and os.path.isfile(file):  # noqa: PTH113 (Path raises on an overlong name)
            return load_target(Path(file), separator + test)
        return self.case(name)

    def case_or_file(self, name: str) -> Case:
        """Like `target`, where a bare script will not do."""
        target = self.target(name)
        return target if isinstance(target, Case) else load_case(target.path)

    def about(self, package: str) -> list[Case]:
        package = package_name(package)
        cases = [case for case in self.cases.values() if case.package == package]
        if not cases:
            suggestion = did_you_mean(package, (case.package for case in self.cases.values()))
            raise InputError(f"No case is about {package}.", suggestion or "Name a script, or see `repro list`.")
        return cases


def builtin_folder() -> Path:
    # For a namespace package `files` is no real path, but what is joined to it is.
    return Path(str(resources.files("repro.cases") / "results")).parent


def case_folders(given: Sequence[Path | str]) -> list[Path]:
    folders = [builtin_folder() if name == BUILTIN else Path(name) for name in given or [BUILTIN]]
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder of cases.")
    return folders


def load_catalog(folders: Sequence[Path | str] = (), cache: LookupCache | None = None) -> Catalog:
    """The cases in `folders`; "builtin", or no folder at all, means those that ship with repro."""
    catalog = Catalog({}, {}, case_folders(folders))
    for folder in catalog.folders:
        for path in sorted(folder.glob("[!._]*.py"), key=lambda path: path.stem):
            if path.stem in catalog.cases:
                raise InputError(f"Two cases are named {path.stem}: {catalog.cases[path.stem].path} and {path}.")
            try:
                catalog.cases[path.stem] = _load_alone(path, cache)
            except InputError as error:
                catalog.malformed[path.stem] = error
    return catalog


def _load_alone(path: Path, cache: LookupCache | None) -> Case:
    """Whatever is wrong with a stranger's file is an error about that file."""

    def inputs() -> list[bytes]:
        return [path.name.encode(), read_bytes(path, MAX_SCRIPT_BYTES)]

    try:
        if not path.is_file():  # Reading a pipe would wait for ever.
            raise InputError(f"{path} is not a regular file.")
        if not path.name.isprintable():
            raise InputError(f"{str(path)!r} has a name that cannot be printed.", "Rename it.")
        if cache is None:
            return _load_whole(path)
        case = cache.remembered(Case, path.stem, inputs, partial(_load_whole, path))
        return case if case.path == path else replace(case, path=path)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as a case: {type(error).__name__}: {shorten(str(error), 200)}"
        ) from error


def _load_whole(path: Path) -> Case:
    case = load_case(path)
    for variant in (None, *case.variants):
        case.question(variant)  # Every look-up asks for these.
    return case
