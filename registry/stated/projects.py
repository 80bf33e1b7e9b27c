"""What a project asks for: pyproject.toml, Pipfile, pixi.toml, setup.cfg and a script's PEP 723 block."""

import configparser
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from packaging.utils import canonicalize_name

from repro.registry.errors import InputError
from repro.registry.stated.conda import take_conda_spec
from repro.registry.stated.environment import Statements
from repro.registry.stated.extras import applies_with_some_extras
from repro.registry.stated.poetry import admits_python, standard_specifier
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX, Include, follow, parsed, take_line
from repro.registry.util import split_script

_Table = dict[str, Any]

_TOML = re.compile(
    r"(?m)^[ \t]*\[(project|dependency-groups|(dev-)?packages|(pypi-)?dependencies|tool\.(poetry|uv|pdm|pixi))[.\]]"
)
_SETUP_CFG = re.compile(r"(?m)^\[options(\.extras_require)?\]")
_NOT_INDEXES = frozenset(["git", "hg", "svn", "bzr", "path", "url", "file", "workspace"])
_PIPFILE_SETTINGS = frozenset(["source", "requires", "scripts", "pipenv", "_meta"])


def read_project(found: Statements, text: str, origin: str, include: Include) -> bool:
    """False if the text is no such file."""
    try:
        if _SETUP_CFG.search(text):
            _take_setup_cfg(found, text, include)
        elif _TOML.search(text):
            _take_toml(found, tomllib.loads(text), include)
        elif text.startswith(("#!", "# ///")) and (script := split_script(text, origin).metadata):
            _take_toml(found, {"project": script, "tool": script.get("tool", {})}, include)
        else:
            return False
    except (tomllib.TOMLDecodeError, configparser.Error, RecursionError) as error:
        first = next(line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#"))
        if not re.match(r"\[|[\w.-]+\s*=\s", first):  # A report that quotes such a file.
            return False
        raise InputError(f"{origin} looks like a project's file, but is damaged: {error}.") from error
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{origin} looks like a project's file, but its dependencies are malformed.") from error
    return True


def take_pipfile(found: Statements, pipfile: _Table) -> None:
    """Pipfile and Pipfile.lock differ only in their syntax. Any table but the settings is a category of packages."""
    requires = pipfile.get("_meta", pipfile).get("requires", {})
    found.state_python(requires.get("python_version") or requires.get("python_full_version") or "")
    for category, packages in pipfile.items():
        if category not in _PIPFILE_SETTINGS:
            _take_table(found, packages)


def _take_toml(found: Statements, document: _Table, include: Include) -> None:
    if "packages" in document or "dev-packages" in document:
        take_pipfile(found, document)
        return
    project, tool = document.get("project", {}), document.get("tool", {})
    poetry, uv = tool.get("poetry", {}), tool.get("uv", {})
    found.allow_python(project.get("requires-python") or poetry.get("dependencies", {}).get("python", ""))
    own_name = canonicalize_name(project.get("name", ""))
    unreleased = {canonicalize_name(name) for name, source in uv.get("sources", {}).items() if _is_unreleased(source)}
    for text in _requirements(document):
        name = canonicalize_name(requirement.name) if (requirement := parsed(text)) else None
        if name in unreleased:
            found.leave_out(text, NOT_FROM_AN_INDEX, name=name)
        elif name != own_name:  # A project names itself to join its extras.
            take_line(found, text, None, include)
    for table in (poetry, *poetry.get("group", {}).values()):
        _take_table(found, table.get("dependencies", {}) | table.get("dev-dependencies", {}))
    for pixi in (document, tool.get("pixi", {})):
        _take_pixi(found, pixi)
    _take_dynamic(found, project.get("dynamic", []), tool, include)
    for member in uv.get("workspace", {}).get("members", []):
        follow(found, f"{member}/pyproject.toml", f"workspace member {member}", None, include)


def _requirements(document: _Table) -> Iterator[str]:
    project, tool = document.get("project", {}), document.get("tool", {})
    hatch = tool.get("hatch", {}).get("envs", {}).values()
    lists = [
        project.get("dependencies", []),
        *project.get("optional-dependencies", {}).values(),
        *document.get("dependency-groups", {}).values(),
        *(tool.get("uv", {}).get(f"{kind}-dependencies", []) for kind in ("dev", "constraint", "override")),
        tool.get("rye", {}).get("dev-dependencies", []),
        *tool.get("pdm", {}).get("dev-dependencies", {}).values(),
        *(environment.get(key, []) for environment in hatch for key in ("dependencies", "extra-dependencies")),
    ]
    for entries in lists:
        if not isinstance(entries, list):
            raise TypeError(entries)
        # An included group is read in its own place.
        yield from (entry for entry in entries if not (isinstance(entry, dict) and "include-group" in entry))


def _take_dynamic(found: Statements, dynamic: list[str], tool: _Table, include: Include) -> None:
    declared = tool.get("setuptools", {}).get("dynamic", {})
    for key in ("dependencies", "optional-dependencies"):
        if key not in dynamic or "dependencies" in tool.get("poetry", {}):
            continue
        if key not in declared:
            found.cannot_read(f"dynamic {key}", "only a build of the project can tell them", unread="reference")
            continue
        for table in [declared[key]] if key == "dependencies" else declared[key].values():
            for name in _listed(table["file"]):
                follow(found, name, name, None, include)


def _take_pixi(found: Statements, table: _Table) -> None:
    for name, spec in table.get("dependencies", {}).items():
        version = spec if isinstance(spec, str) else spec.get("version", "*")
        take_conda_spec(found, f"{name} {version}", None)
    _take_table(found, table.get("pypi-dependencies", {}))
    for part in (*table.get("feature", {}).values(), *table.get("target", {}).values()):
        _take_pixi(found, part)


def _take_table(found: Statements, packages: _Table) -> None:
    """Names with their constraints, as Poetry, Pipenv and pixi write them."""
    for name, stated in packages.items():
        for choice in _listed(stated) if name != "python" else ():
            details = {"version": choice} if isinstance(choice, str) else choice
            text = f"{name}{standard_specifier(details.get('version', '*'))}"
            if not _applies(found, details):
                found.leave_out(text, found.elsewhere, name=name, doubtful=False)
            elif _is_unreleased(details):
                found.leave_out(text, NOT_FROM_AN_INDEX, name=name)
            else:
                take_line(found, text, None, lambda _: False)


def _applies(found: Statements, details: _Table) -> bool:
    platform = f"sys_platform == {details['platform']!r}" if "platform" in details else None
    return admits_python(details.get("python", ""), found.marker_python) and all(
        applies_with_some_extras(found, marker) for marker in (details.get("markers"), platform) if marker
    )


def _take_setup_cfg(found: Statements, text: str, include: Include) -> None:
    settings = configparser.ConfigParser(interpolation=None)
    settings.read_string(text)
    found.allow_python(settings.get("options", "python_requires", fallback=""))
    extras = settings["options.extras_require"].values() if "options.extras_require" in settings else ()
    for value in (settings.get("options", "install_requires", fallback=""), *extras):
        if value.startswith("file:"):
            for name in value.removeprefix("file:").split(","):
                follow(found, name.strip(), name, None, include)
        else:
            for line in value.splitlines():
                take_line(found, line, None, include)


def _is_unreleased(source: _Table | list[_Table]) -> bool:
    return any(choice.keys() & _NOT_INDEXES for choice in _listed(source))


def _listed(value: Any) -> Iterable[Any]:
    return value if isinstance(value, list) else [value]
