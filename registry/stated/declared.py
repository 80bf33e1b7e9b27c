"""What a project asks for, with its ranges, extras and groups kept apart, as an installer would be told it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from repro.registry.errors import InputError
from repro.registry.stated.projects import standard_specifier
from repro.registry.stated.requirement_lines import included_by, parsed, without_comment
from repro.registry.stated.sources import MAX_ENVIRONMENT_BYTES, NothingStated, read_environment
from repro.registry.util import did_you_mean, parse_requirement, read_text, read_toml

_Table = dict[str, Any]

_OTHER_FILES = ("setup.cfg", "Pipfile", "pixi.toml", "environment.yml", "environment.yaml")
PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.txt", "requirements.in", *_OTHER_FILES)
_LISTS = ("*requirements*.txt", "requirements/*.txt")
_MAIN_LISTS = ("", "base", "main", "common", "prod")
NO_EXTRAS = "none"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str = ""
    is_package: bool = False
    """Whether an installer would build it."""
    required: tuple[str, ...] = ()
    optional: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By extra, group or further requirements file."""
    listed: frozenset[str] = frozenset()
    """Those that stand in requirements files other than .in, where an exact version is a lock and not a limit."""
    constraints: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    requires_python: str = ""
    exclude_newer: str = ""
    """uv's setting of that name."""
    addresses: Mapping[str, str] = field(default_factory=dict)
    """For packages that are not from an index: a path or a git reference, as --with takes it."""

    def chosen(self, extras: Collection[str]) -> list[str]:
        """The optional requirements of those extras and groups, or without any, of all."""
        names = {canonicalize_name(name) for name in extras} - {NO_EXTRAS}
        if unknown := sorted(names - self.optional.keys()):
            known = did_you_mean(unknown[0], self.optional) or f"It has: {', '.join(self.optional) or 'none'}."
            raise InputError(f"The project has no extra or group named {unknown[0]}.", known)
        waiting = sorted(names if extras else self.optional)
        found: dict[str, None] = {}
        for name in waiting:
            for wanted in map(parse_requirement, self.optional.get(name, ())):
                if wanted.name == self.name:  # A project names itself to join its extras.
                    waiting += sorted(set(map(canonicalize_name, wanted.extras)) - set(waiting))
                else:
                    found[str(wanted)] = None
        return list(found)


def project_root(folder: Path) -> Path | None:
    """The nearest folder, from that one up, that declares a project or is the top of a repository."""
    for above in (folder, *folder.parents):
        if above in (Path.home(), above.parent):
            break
        if declares_a_project(above) or (above / ".git").exists():
            return above
    return None


def declares_a_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in PROJECT_FILES)


def requirement_lists(root: Path) -> dict[str, Path]:
    """By the word that tells each from the others, such as `dev`. The main one has none."""
    paths = sorted(path for pattern in _LISTS for path in root.glob(pattern))
    named = {re.sub(r"[-_.]?requirements[-_.]?", "", path.stem).lower(): path for path in paths}
    return {"" if name in _MAIN_LISTS else canonicalize_name(name): path for name, path in named.items()}


def read_declaration(root: Path) -> Declaration:
    path = root / "pyproject.toml"
    try:
        return _declaration(root, read_toml(path) if path.is_file() else {})
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"The dependencies in {path} are malformed.") from error


def _declaration(root: Path, document: _Table) -> Declaration:
    project, tool = document.get("project", {}), document.get("tool", {})
    uv, poetry = tool.get("uv", {}), tool.get("poetry", {})
    addresses = {canonicalize_name(name): _address(root, name, source) for name, source in _sources(tool)}
    required = _checked([*project.get("dependencies", []), *_of_poetry(poetry.get("dependencies", {}))])
    optional: dict[str, tuple[str, ...]] = {
        canonicalize_name(name): _checked(entries) for name, entries in _groups(document) if entries
    }
    lists = {name: _ListReader(path) for name, path in _loosest(requirement_lists(root), root).items()}
    if required:  # Then the main list is a lock, or a copy.
        lists.pop("", None)
    # Other lists are often alternatives, such as one for each kind of GPU.
    lists = {name: listed for name, listed in lists.items() if not name or re.search("dev|test", name)}
    for name, listed in lists.items():
        optional |= {name: (*optional.get(name, ()), *listed.requirements)} if name else {}
    required = required or (tuple(lists[""].requirements) if "" in lists else _from_other_files(root))
    is_declared_package = "build-system" in document or (root / "setup.py").is_file() or bool(project.get("scripts"))
    return Declaration(
        name=canonicalize_name(project.get("name") or poetry.get("name") or ""),
        is_package=uv.get("package", poetry.get("package-mode", is_declared_package)),
        required=required,
        optional=optional,
        listed=frozenset(text for listed in lists.values() for text in listed.locking),
        constraints=_checked(
            [
                *uv.get("constraint-dependencies", []),
                *(text for listed in lists.values() for text in listed.constraints),
            ]
        ),
        overrides=_checked(uv.get("override-dependencies", [])),
        requires_python=project.get("requires-python", ""),
        exclude_newer=str(uv.get("exclude-newer") or ""),
        addresses={name: address for name, address in addresses.items() if address},
    )


def _checked(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(str(parse_requirement(text)) for text in texts)


def _groups(document: _Table) -> Iterator[tuple[str, list[str]]]:
    tool, groups = document.get("tool", {}), document.get("dependency-groups", {})
    poetry = tool.get("poetry", {})

    def entries(name: str, seen: tuple[str, ...]) -> Iterator[str]:
        for entry in groups[name] if name not in seen else ():
            yield from [entry] if isinstance(entry, str) else entries(entry["include-group"], (*seen, name))

    tables = [
        document.get("project", {}).get("optional-dependencies", {}),
        {name: list(entries(name, ())) for name in groups},
        {"dev": tool.get("uv", {}).get("dev-dependencies", [])},
        tool.get("pdm", {}).get("dev-dependencies", {}),
        {"dev": _of_poetry(poetry.get("dev-dependencies", {}))},
        {name: _of_poetry(group.get("dependencies", {})) for name, group in poetry.get("group", {}).items()},
    ]
    for name in dict.fromkeys(name for table in tables for name in table):
        yield name, [text for table in tables for text in table.get(name, ()) if not text.startswith("-e")]


def _of_poetry(table: _Table) -> list[str]:
    found = []
    for name, stated in table.items():
        # Of several choices by platform or Python, the resolver may take any.
        details = {"version": stated} if isinstance(stated, str) else stated if isinstance(stated, dict) else {}
        extras, marker = ",".join(details.get("extras", [])), details.get("markers")
        specifier = standard_specifier(details.get("version", "*"))
        if name != "python" and not details.get("optional"):
            is_readable = parsed(name + specifier) is not None
            found.append(f"{name}[{extras}]{specifier if is_readable else ''}{f'; {marker}' if marker else ''}")
    return found


def _sources(tool: _Table) -> Iterator[tuple[str, _Table]]:
    poetry = tool.get("poetry", {})
    groups = (group.get("dependencies", {}) for group in (poetry, *poetry.get("group", {}).values()))
    for table in (*groups, tool.get("uv", {}).get("sources", {})):
        for name, source in table.items():
            yield from ((name, choice) for choice in (source if isinstance(source, list) else [source])[:1])


def _address(root: Path, name: str, source: _Table | str) -> str | None:
    if isinstance(source, str):
        return None
    if "git" in source:
        reference = source.get("rev") or source.get("tag") or source.get("branch") or "HEAD"
        inside = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
        return f"git+{source['git'].removeprefix('git+')}@{reference}{inside}"
    if source.get("workspace"):
        return str(_workspace_member(root, name))
    return str(root / source["path"]) if "path" in source else source.get("url")


def _workspace_member(root: Path, name: str) -> Path:
    for top in (folder for folder in (root, *root.parents) if (folder / "pyproject.toml").is_file()):
        members = read_toml(top / "pyproject.toml").get("tool", {}).get("uv", {}).get("workspace", {}).get("members")
        for path in (
            (path for member in (*members, ".") for path in top.glob(f"{member}/pyproject.toml")) if members else ()
        ):
            if canonicalize_name(read_toml(path).get("project", {}).get("name", "")) == canonicalize_name(name):
                return path.parent
    raise InputError(f"{root / 'pyproject.toml'} takes {name} from its workspace, which has no such member.")


def _loosest(lists: Mapping[str, Path], root: Path) -> dict[str, Path]:
    """pip-compile writes each .txt from an .in, which holds what was really asked for."""
    lists = {"": root / "requirements.in", **lists}
    chosen = {name: loose if (loose := path.with_suffix(".in")).is_file() else path for name, path in lists.items()}
    return {name: path for name, path in chosen.items() if path.is_file()}


class _ListReader:
    def __init__(self, path: Path) -> None:
        self.requirements: list[str] = []
        self.constraints: list[str] = []
        self.locking: list[str] = []
        self._seen: set[Path] = set()
        self._read(path, self.requirements)

    def _read(self, path: Path, into: list[str]) -> None:
        self._seen.add(path.resolve())
        for line in map(without_comment, read_text(path, MAX_ENVIRONMENT_BYTES).split("\n")):
            if name := included_by(line):
                other = path.parent / name
                if os.path.isfile(other) and other.resolve() not in self._seen:  # noqa: PTH113 (Path raises on an overlong name)
                    self._read(other, self.constraints if re.match("-c|--c", line) else into)
            elif parsed(line):
                into.extend(_checked([line]))
                self.locking += [] if path.suffix == ".in" else into[-1:]


def _from_other_files(root: Path) -> tuple[str, ...]:
    for path in (root / name for name in _OTHER_FILES if (root / name).is_file()):
        try:
            return _checked(read_environment(path).requirements)
        except NothingStated:
            continue
    return ()
