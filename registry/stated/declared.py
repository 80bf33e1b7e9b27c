"""What a project asks for, with its ranges, extras and groups kept apart, as an installer would be told it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from repro.registry.errors import InputError
from repro.registry.stated.poetry import standard_specifier
from repro.registry.stated.requirement_lines import included_by, is_option, location_in, parsed, without_comment
from repro.registry.stated.sources import MAX_ENVIRONMENT_BYTES, NothingStated, read_environment
from repro.registry.util import did_you_mean, parse_requirement, read_text, read_toml, redact, shorten

_Table = dict[str, Any]

_OTHER_FILES = ("setup.cfg", "Pipfile", "pixi.toml", "environment.yml", "environment.yaml")
PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.txt", "requirements.in", *_OTHER_FILES)
_LISTS = ("*requirements*.txt", "requirements/*.txt")
_TEST_FOLDERS = ("tests", "test")
_MAIN_LISTS = ("", "base", "main", "common", "prod")
NO_EXTRAS = "none"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str = ""
    version: str = ""
    """Empty if only a build can tell."""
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
    unnamed: tuple[str, ...] = ()
    """Such addresses from requirements files, which do not say what package is there."""
    unread: tuple[str, ...] = ()
    """The lines of those files that could not be followed, each with its place."""
    rivals: frozenset[str] = frozenset()
    """The extras and groups that are declared to conflict with an earlier one."""

    @property
    def by_default(self) -> list[str]:
        """The extras and groups that are installed unless others are named."""
        return sorted(self.optional.keys() - self.rivals)

    def chosen(self, extras: Collection[str]) -> list[str]:
        """The optional requirements of those extras and groups, or without any, of all that go together."""
        names = {canonicalize_name(name) for name in extras} - {NO_EXTRAS}
        if unknown := sorted(names - self.optional.keys()):
            known = did_you_mean(unknown[0], self.optional) or f"It has: {', '.join(self.optional) or 'none'}."
            raise InputError(f"The project has no extra or group named {unknown[0]}.", known)
        waiting = sorted(names) if extras else self.by_default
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
        # A requirements.txt among the tests adds to the project above them.
        if (declares_a_project(above) and above.name not in _TEST_FOLDERS) or (above / ".git").exists():
            return above
    return None


def declares_a_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in PROJECT_FILES)


def is_for_tests(name: str) -> bool:
    """Of a list of requirements. Others are often alternatives, such as one for each kind of GPU."""
    return not name or re.search("dev|test", name) is not None


def requirement_lists(root: Path) -> dict[str, Path]:
    """By the word that tells each from the others, such as `dev`. The main one has none."""
    paths = sorted(path for pattern in _LISTS for path in root.glob(pattern))
    named = {re.sub(r"[-_.]?requirements[-_.]?", "", path.stem).lower(): path for path in paths}
    among_tests = (root / folder / "requirements.txt" for folder in _TEST_FOLDERS)
    named = {path.parent.name: path for path in among_tests if path.is_file()} | named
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
    required = _checked([*_listed(project.get("dependencies", [])), *_of_poetry(poetry.get("dependencies", {}))])
    optional: dict[str, tuple[str, ...]] = {
        canonicalize_name(name): _checked(entries) for name, entries in _groups(document) if entries
    }
    lists = {name: _ListReader(path, root) for name, path in _loosest(requirement_lists(root), root).items()}
    if required:  # Then the main list is a lock, or a copy.
        lists.pop("", None)
    lists = {name: listed for name, listed in lists.items() if is_for_tests(name)}
    for name, listed in lists.items():
        optional |= {name: (*optional.get(name, ()), *listed.requirements)} if name else {}
    required = required or (tuple(lists[""].requirements) if "" in lists else _from_other_files(root))
    needs_a_build = project.get("scripts") or project.get("dynamic") or poetry.get("scripts") or "setuptools" in tool
    is_declared_package = "build-system" in document or (root / "setup.py").is_file() or bool(needs_a_build)
    return Declaration(
        name=canonicalize_name(project.get("name") or poetry.get("name") or ""),
        version=str(project.get("version") or poetry.get("version") or ""),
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
        unnamed=tuple(dict.fromkeys(address for listed in lists.values() for address in listed.addresses)),
        unread=tuple(dict.fromkeys(line for listed in lists.values() for line in listed.unread)),
        rivals=frozenset(
            canonicalize_name(rival.get("extra") or rival["group"])
            for conflict in uv.get("conflicts", [])
            for rival in conflict[1:]
        ),
    )


def _checked(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(str(parse_requirement(text)) for text in texts)


def _listed(entries: object) -> list[str]:
    if not isinstance(entries, list):  # A string would be taken for a list of one-letter names.
        raise TypeError(entries)
    return entries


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
        yield name, [text for table in tables for text in _listed(table.get(name, [])) if not text.startswith("-e")]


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
    def __init__(self, path: Path, root: Path) -> None:
        self.requirements: list[str] = []
        self.constraints: list[str] = []
        self.locking: list[str] = []
        self.addresses: list[str] = []
        self.unread: list[str] = []
        self._root = root
        self._seen: set[Path] = set()
        self._read(path, self.requirements)

    def _read(self, path: Path, into: list[str]) -> None:
        self._seen.add(path.resolve())
        for number, line in enumerate(map(without_comment, read_text(path, MAX_ENVIRONMENT_BYTES).split("\n")), 1):
            if (name := included_by(line)) and os.path.isfile(other := path.parent / name):  # noqa: PTH113 (Path raises on an overlong name)
                if other.resolve() not in self._seen:
                    self._read(other, self.constraints if re.match("-c|--c", line) else into)
            elif " @ " not in line and (location := location_in(line)):
                self._take_location(location)
            elif parsed(line):
                into.extend(_checked([line]))
                self.locking += [] if path.suffix == ".in" else into[-1:]
            elif line and not is_option(line):
                self.unread.append(f"{os.path.relpath(path, self._root)}:{number} ({shorten(redact(line), 60)})")

    def _take_location(self, location: str) -> None:
        """pip is run at the project's top, where `-e .` is the project itself."""
        location = re.sub(r"^file:(?!/)", "", location)
        address = location if "://" in location else os.path.normpath(self._root / location)
        if Path(re.sub(r"\[.*\]$", "", address)) != self._root:
            self.addresses.append(address)


def _from_other_files(root: Path) -> tuple[str, ...]:
    for path in (root / name for name in _OTHER_FILES if (root / name).is_file()):
        try:
            return _checked(read_environment(path).requirements)
        except NothingStated:
            continue
    return ()
