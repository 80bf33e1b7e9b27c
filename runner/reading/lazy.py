"""Modules that import their names on first use, from a table."""

import ast
from collections.abc import Iterator, Sequence

from repro.registry.api.facts import Fact
from repro.registry.api.syntax import (
    additions,
    assigned,
    called_name,
    dotted,
    keyword_value,
    names_in,
    statements,
    string,
)
from repro.runner.reading.source import ModuleSource


def read_lazy_module(source: ModuleSource, body: Sequence[ast.stmt]) -> bool:
    """Takes the names from the table, if the module has one that can be read."""
    top_level = [node for node, _ in statements(body)]
    for node in top_level:
        call = getattr(node, "value", None)
        if not isinstance(call, ast.Call):
            continue
        replaces_itself = called_name(call).endswith("LazyModule") and "__name__" in map(dotted, call.args[:1])
        if not (replaces_itself or "__getattr__" in map(dotted, assigned(node))):
            continue
        arguments = [*call.args, *(given.value for given in call.keywords if given.arg != "extra_objects")]
        variables = {name for argument in arguments if (name := dotted(argument))}
        variables |= {"_import_structure"} if replaces_itself else set()
        entries = [entry for argument in arguments for entry in _table(argument)]
        entries += [entry for statement in top_level for entry in _entries_added(statement, variables)]
        source.scanned = [package for statement in top_level for package in _scanned(statement, source)]
        # Other makers of a `__getattr__` take tables too, such as one of renamed classes.
        if (entries or source.scanned) and (replaces_itself or all(_lists_names(listed) for _, listed in entries)):
            source.lazy_class = _imported_as(source, dotted(call.func)) if replaces_itself else ""
            _declare(source, entries, keyword_value(call, "extra_objects"), replaces_itself)
            return True
    return False


def _lists_names(node: ast.expr) -> bool:
    return all(string(item) is not None for item in getattr(node, "elts", ()))


def _imported_as(source: ModuleSource, name: str) -> str:
    target = source.names.get(name, Fact("value")).text
    return target + name if target.endswith(":") else target


def _declare(
    source: ModuleSource, entries: Sequence[tuple[str, ast.expr]], extra: ast.expr | None, replaces_itself: bool
) -> None:
    if replaces_itself:
        source.names.clear()
        source.stars.clear()
    for submodule, listed in entries:
        # Without an optional dependency, stand-ins take the same names.
        if "dummy_" not in submodule:
            source.names |= dict.fromkeys(names_in(listed), Fact("alias", f"{source.name}.{submodule}:"))
            if not isinstance(listed, ast.List | ast.Tuple | ast.Set | ast.Constant):
                source.fact = source.fact._replace(dynamic="hook")
    for name in extra.keys if isinstance(extra, ast.Dict) else ():
        source.names[string(name) or "_"] = Fact("value")
    source.exported = None if replaces_itself else [name for _, listed in entries for name in names_in(listed)]


def _table(node: ast.expr | None) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Dict):
        yield from ((name, value) for key, value in zip(node.keys, node.values, strict=True) if (name := string(key)))


def _entries_added(node: ast.stmt, variables: set[str]) -> Iterator[tuple[str, ast.expr]]:
    for target, added in additions(node):
        if dotted(target) in variables:
            yield from _table(added)
        elif isinstance(target, ast.Subscript) and dotted(target.value) in variables and string(target.slice):
            yield string(target.slice) or "", added


def _scanned(node: ast.stmt, source: ModuleSource) -> Iterator[str]:
    """transformers builds its tables from the `__all__` of the files in a folder."""
    for call in ast.walk(node) if isinstance(node, ast.Assign) else ():
        if isinstance(call, ast.Call) and called_name(call) == "define_import_structure":
            yield ".".join(filter(None, [source.name, string(keyword_value(call, "prefix"))]))
