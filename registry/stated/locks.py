"""uv.lock, poetry.lock, pylock.toml, and `pip list --format=json`."""

import json
import re
import tomllib
from typing import Any

from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier

from repro.registry.errors import InputError
from repro.registry.model import python_fits
from repro.registry.stated.environment import DEFAULT_PYTHON, Statements
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX

_Package = dict[str, Any]

_LOCK = re.compile(r"(?m)^\s*\[\[packages?\]\]")
_JSON_LIST = re.compile(r'\s*\[\s*\{\s*"')
_NOT_INDEXES = frozenset(["git", "vcs", "directory", "path", "url", "file", "archive", "editable", "virtual"])


def read_lock(found: Statements, text: str, origin: str) -> bool:
    """False if the text is no such file."""
    text = re.sub(r"(?m)^\s*```\w*$", "", text)
    try:
        if _JSON_LIST.match(text):
            _take_entries(found, json.loads(text))
        elif _LOCK.search(text):
            _take_lock(found, tomllib.loads(text))
        else:
            return False
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} looks like a lock file or a JSON list, but is damaged: {error}.") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{origin} looks like a lock file or a JSON list, but its entries are no packages.") from error
    return True


def _take_lock(found: Statements, lock: _Package) -> None:
    required = lock.get("requires-python") or lock.get("metadata", {}).get("python-versions", "")
    minors = sorted((f"3.{minor}" for minor in range(6, 16)), key=lambda minor: abs(int(minor[2:]) - 11))
    try:
        allowed = [minor for minor in minors if python_fits(required, minor)]
    except InvalidSpecifier:  # Poetry's ^3.12 and ~3.12.
        allowed = [minor for minor in minors if f"{minor}." in f"{required}."] + [DEFAULT_PYTHON]
        allowed = allowed[:1] if required.startswith("~") or int(allowed[0][2:]) > 11 else [DEFAULT_PYTHON, *allowed]
    if allowed and (len(allowed) == 1 or DEFAULT_PYTHON not in allowed):
        found.state_python(allowed[0])
    entries = lock.get("package") or lock["packages"]
    reached = _reached(found, entries)
    for entry in entries:
        if reached is not None and id(entry) not in reached:
            found.leave_out(_quote(entry), found.elsewhere, name=entry["name"], doubtful=False)
        else:
            _take_entries(found, [entry])


def _take_entries(found: Statements, entries: list[_Package]) -> None:
    for entry in entries:
        name, source = entry["name"], entry.get("source", {})
        kinds = {source["type"]} if "type" in source else {*source, *entry}
        if not _applies(found, entry):
            found.leave_out(_quote(entry), found.elsewhere, name=name, doubtful=False)
        elif _is_project(entry):
            found.leave_out(_quote(entry), "the project itself", name=name, doubtful=False)
        elif kinds & _NOT_INDEXES or "editable_project_location" in entry:
            found.leave_out(_quote(entry), NOT_FROM_AN_INDEX, name=name)
        elif name == "python":
            found.state_python(entry["version"])
        else:
            found.pin(name, entry["version"], _quote(entry))


def _reached(found: Statements, entries: list[_Package]) -> set[int] | None:
    """uv.lock covers all platforms, and puts the markers on its edges. None for a lock that has no project."""
    waiting = [(entry, extra) for entry in entries if _is_project(entry) and "source" in entry for extra in (None, "*")]
    if not waiting:
        return None
    seen: set[tuple[int, str | None]] = set()
    while waiting:
        entry, extra = waiting.pop()
        if (id(entry), extra) in seen:
            continue
        seen.add((id(entry), extra))
        optional = entry.get("optional-dependencies", {})
        if extra == "*":
            edges = [e for group in (*optional.values(), *entry.get("dev-dependencies", {}).values()) for e in group]
        else:
            edges = optional.get(extra, []) if extra else entry.get("dependencies", [])
        for edge in (edge for edge in edges if _applies(found, edge)):
            targets = [
                e for e in entries if all(e.get(k) == edge[k] for k in ("name", "version", "source") if k in edge)
            ]
            waiting += [(target, wanted) for target in targets for wanted in (None, *edge.get("extra", []))]
    return {identity for identity, _ in seen}


def _applies(found: Statements, entry: _Package) -> bool:
    markers = entry.get("resolution-markers") or entry.get("marker") or entry.get("markers") or []
    if isinstance(markers, dict):  # Poetry's, by group. A group that is not named has none.
        markers = list(markers.values()) if markers.keys() >= set(entry.get("groups", [])) else []
    markers = [markers] if isinstance(markers, str) else markers
    return not markers or any("extra" in marker or found.applies(Marker(marker)) for marker in markers)


def _is_project(entry: _Package) -> bool:
    source = entry.get("source", {})
    return "." in (source.get("editable"), source.get("virtual"), entry.get("directory", {}).get("path"))


def _quote(entry: _Package) -> str:
    return f"{entry['name']} {entry.get('version', '')}"
