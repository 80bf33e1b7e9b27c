"""conda's YAML files: environment.yml, conda-lock.yml and pixi.lock."""

import re
from typing import Any

import yaml

from repro.registry.stated.conda import take_conda_row, take_conda_spec
from repro.registry.stated.environment import Statements
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX, Include, take_line

_TOP_KEY = re.compile(r"(?m)^(dependencies|packages?):")


def read_conda_file(found: Statements, text: str, include: Include) -> bool:
    """False if the text is no such file. It may still quote one, which is then read line by line."""
    if not _TOP_KEY.search(text):
        return False
    try:
        document = yaml.compose(text, yaml.BaseLoader)  # As nodes, which know their lines.
    except (yaml.YAMLError, RecursionError):
        return False
    top = _fields(document)
    if specs := _items(top.get("dependencies")):
        for spec in specs:
            _take_dependency(found, spec, include)
        return True
    entries = _items(top.get("package") or top.get("packages"))
    if not entries or not all(map(_fields, entries)):
        return False
    for entry in entries:
        _take_locked(found, entry)
    return True


def _take_dependency(found: Statements, node: yaml.Node, include: Include) -> None:
    if isinstance(node, yaml.ScalarNode):
        take_conda_spec(found, node.value, _line(node))
    elif (fields := _fields(node)).keys() == {"pip"} and (_items(fields["pip"]) or not fields["pip"].value):
        for item in _items(fields["pip"]):
            take_line(found, item.value if isinstance(item.value, str) else "a nested entry", _line(item), include)
    else:
        found.cannot_read("a nested entry", line=_line(node), unread="reference")


def _take_locked(found: Statements, node: yaml.Node) -> None:
    """Such a lock lists each package once for each platform, mostly at one version."""
    entry = {key: value.value for key, value in _fields(node).items() if isinstance(value.value, str)}
    address = entry.get("conda") or entry.get("pypi") or entry.get("url", "")
    text = f"{entry.get('name', '')} {entry.get('version', '')}".strip() or address
    if "pypi" in entry or "pypi" in (entry.get("kind"), entry.get("manager")) or entry.get("manager") == "pip":
        if address and not address.startswith("http"):
            found.leave_out(text, NOT_FROM_AN_INDEX, _line(node), entry.get("name"))
        else:
            found.pin(entry.get("name", ""), entry.get("version", ""), text, _line(node))
    elif not take_conda_row(found, address, _line(node), is_conda=True):
        found.cannot_read(text, line=_line(node), name=entry.get("name"))


def _fields(node: yaml.Node | None) -> dict[str, Any]:
    return {str(key.value): value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
