"""uv.lock, poetry.lock, pdm.lock, pylock.toml, Pipfile.lock, and the JSON that pip and conda print."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from repro.registry.errors import InputError
from repro.registry.stated.conda import take_conda_package
from repro.registry.stated.environment import Statements
from repro.registry.stated.extras import applies_with_some_extras
from repro.registry.stated.projects import take_pipfile
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX

_Package = dict[str, Any]
_Conflicts = Sequence[set[str]]

_LOCK = re.compile(r"(?m)^[ \t]*\[\[packages?\]\]")
_JSON_LIST = re.compile(r'\s*\[\s*\{\s*"')
_JSON_OBJECT = re.compile(r'\s*\{\s*"(_meta|default|develop|version|pip_version|install|installed)"')
_NOT_INDEXES = frozenset(["git", "vcs", "directory", "path", "url", "file", "archive", "editable", "virtual"])


def read_lock(found: Statements, text: str, origin: str) -> bool:
    """False if the text is no such file."""
    try:
        if _JSON_LIST.match(text):
            _take_entries(found, json.loads(text))
        elif _JSON_OBJECT.match(text):
            _take_object(found, json.loads(text))
        elif _LOCK.search(text):
            _take_lock(found, tomllib.loads(text))
        else:
            return False
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} looks like a lock file or a JSON list, but is damaged: {error}.") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{origin} looks like a lock file or a JSON list, but its entries are no packages.") from error
    return True


def _take_object(found: Statements, document: _Package) -> None:
    if "_meta" in document or "default" in document:
        take_pipfile(found, document)
        return
    # `pip inspect`, or `pip install --report`.
    found.state_python(document.get("environment", {}).get("python_version", ""))
    for entry in document.get("installed") or document["install"]:
        metadata = entry["metadata"]
        if entry.get("is_direct") or ("direct_url" in entry and entry.get("installer") != "conda"):
            found.leave_out(_quote(metadata), NOT_FROM_AN_INDEX, name=metadata["name"])
        else:
            found.pin(metadata["name"], metadata["version"], _quote(metadata))


def _take_lock(found: Statements, lock: _Package) -> None:
    found.allow_python(lock.get("requires-python") or lock.get("metadata", {}).get("python-versions", ""))
    entries = lock.get("package") or lock["packages"]
    members = lock.get("manifest", {}).get("members", [])
    conflicts = [set(map(_name_in_markers, conflict)) for conflict in lock.get("conflicts", [])]
    reached = _reached(found, entries, lock.get("manifest", {}), conflicts)
    for entry in entries:
        if reached is not None and id(entry) not in reached:
            found.leave_out(_quote(entry), found.elsewhere, name=entry["name"], doubtful=False)
        elif entry["name"] in members:
            found.leave_out(_quote(entry), "the project itself", name=entry["name"], doubtful=False)
        else:
            _take_entries(found, [entry], conflicts)


def _name_in_markers(conflicting: _Package) -> str:
    """uv's, such as extra-3-app-cpu."""
    package = f"{len(conflicting['package'])}-{conflicting['package']}"
    kind = next((kind for kind in ("extra", "group") if kind in conflicting), None)
    return f"{kind}-{package}-{conflicting[kind]}" if kind else f"project-{package}"


def _take_entries(found: Statements, entries: list[_Package], conflicts: _Conflicts = ()) -> None:
    for entry in entries:
        name, source = entry["name"], entry.get("source", {})
        kinds = {source["type"]} if "type" in source else {*source, *entry}
        if not _applies(found, entry, conflicts):
            found.leave_out(_quote(entry), found.elsewhere, name=name, doubtful=False)
        elif _is_project(entry):
            found.leave_out(_quote(entry), "the project itself", name=name, doubtful=False)
        elif kinds & _NOT_INDEXES or "editable_project_location" in entry:
            found.leave_out(_quote(entry), NOT_FROM_AN_INDEX, name=name)
        elif "build_string" in entry:
            take_conda_package(found, name, entry["version"], entry["build_string"], _quote(entry), None)
        elif name == "python":
            found.state_python(entry["version"])
        else:
            found.pin(name, entry["version"], _quote(entry))


def _reached(found: Statements, entries: list[_Package], manifest: _Package, conflicts: _Conflicts) -> set[int] | None:
    """uv.lock covers all platforms, and puts the markers on its edges. None for a lock that has no project."""
    members = manifest.get("members", [])
    roots = [entry for entry in entries if "source" in entry and (_is_project(entry) or entry["name"] in members)]
    if not roots:
        return None
    # A workspace whose root is no package keeps that root's groups in the manifest.
    groups = (manifest.get("requirements", []), *manifest.get("dependency-groups", {}).values())
    roots.append({"dependencies": [edge | {"extra": edge.get("extras", [])} for group in groups for edge in group]})
    waiting: list[tuple[_Package, str | None]] = [(entry, extra) for entry in roots for extra in (None, "*")]
    named = defaultdict(list)
    for entry in entries:
        named[entry["name"]].append(entry)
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
        for edge in (edge for edge in edges if _applies(found, edge, conflicts)):
            targets = [
                e for e in named[edge["name"]] if all(e.get(k) == edge[k] for k in ("version", "source") if k in edge)
            ]
            waiting += [(target, wanted) for target in targets for wanted in (None, *edge.get("extra", []))]
    return {identity for identity, _ in seen}


def _applies(found: Statements, entry: _Package, conflicts: _Conflicts) -> bool:
    markers = entry.get("resolution-markers") or entry.get("marker") or entry.get("markers") or []
    if isinstance(markers, dict):  # Poetry's, by group. A group that is not named has none.
        markers = list(markers.values()) if markers.keys() >= set(entry.get("groups", [])) else []
    markers = [markers] if isinstance(markers, str) else markers
    return not markers or any(applies_with_some_extras(found, marker, conflicts) for marker in markers)


def _is_project(entry: _Package) -> bool:
    source = entry.get("source", {})
    return "." in (source.get("editable"), source.get("virtual"), entry.get("directory", {}).get("path"))


def _quote(entry: _Package) -> str:
    return f"{entry['name']} {entry.get('version', '')}"
