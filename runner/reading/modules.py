"""Reading one Python file."""

import ast
import re
import warnings
from collections.abc import Iterator
from importlib.util import decode_source

from repro.registry.api.facts import MODEL_TYPES, Fact, Key
from repro.registry.api.syntax import (
    Function,
    Place,
    assigned,
    called_name,
    dotted,
    names_in,
    statements,
    string,
)
from repro.runner.reading import deprecations
from repro.runner.reading.definitions import Definitions, declare
from repro.runner.reading.hooks import served_by
from repro.runner.reading.lazy import read_lazy_module
from repro.runner.reading.source import ModuleSource

# Each pattern starts with fixed text, which makes searching for it many times faster.
_WRITES_NAMES = [
    re.compile(r"globals\(\)(?:\.update|\.setdefault|\[.{1,200}\] ?=[^=]|\s*[,)\n])"),
    *(re.compile(rf"{name}\(\)(?:\.update|\[.{{1,200}}\] ?=[^=])") for name in ("vars", "locals")),
    re.compile(r"exec\((?<![\w.]exec\()(?<!        exec\()"),
    re.compile(r"sys\.modules\[__name__\](?:(?:\.\w+)? ?=[^=]|\s*[,)\n]|\.__dict__)"),
]
_REGISTERS_MODULES = re.compile(
    r"sys\.(?:modules(?:\[(?!__name__\]).{1,200}\] ?=[^=]|\.setdefault|\.update)|meta_path\.)"
)
_EXPORTS_COMPUTED = re.compile(r"__all__\.append\(\w")
_MODEL_TYPE_TABLE = "CONFIG_MAPPING_NAMES"


def read_module(source: ModuleSource, content: bytes) -> None:
    """Fills in `source`. A file that is not Python raises SyntaxError, ValueError, RecursionError or MemoryError."""
    text = decode_source(content)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Old releases have invalid escapes.
        tree = ast.parse(text)
    _ModuleReader(source, text, tree).read()


class _ModuleReader:
    def __init__(self, source: ModuleSource, text: str, tree: ast.Module) -> None:
        self._source = source
        self._text = text
        self._tree = tree
        self._definitions = Definitions(source, text, tree)
        self._typed = ModuleSource(source.name, source.is_package)
        """What only type checkers see."""
        self._hook: Function | None = None

    def read(self) -> None:
        source = self._source
        for node, place in statements(self._tree.body):
            self._definitions.note_statement(node, place, source.key, self._definitions.constants)
            self._statement(node, place, self._typed if place.typing_only and not source.is_stub else source)
        if read_lazy_module(source, self._tree.body):
            source.names |= {name: Fact("maybe") for name in self._typed.names.keys() - source.names.keys()}
        elif not source.is_stub:
            self._read_dynamic_names()
        elif self._hook:
            source.fact = source.fact._replace(dynamic="hook")
        if source.exported is not None and _EXPORTS_COMPUTED.search(self._text):
            source.exported.append("*")
        if _REGISTERS_MODULES.search(self._text):
            source.registered = set(self._module_patterns())
        for table in self._definitions.tables.get(_MODEL_TYPE_TABLE, ()) if ".models.auto." in source.name else ():
            source.notes |= dict.fromkeys((Key(name, MODEL_TYPES) for name in _first_column(table)), Fact("value"))

    def _statement(self, node: ast.stmt, place: Place, into: ModuleSource) -> None:
        if isinstance(node, Function | ast.ClassDef):
            if into is self._source:
                self._definitions.read(node, into.key.inner(node.name), place, into.names)
                self._hook = node if isinstance(node, Function) and node.name == "__getattr__" else self._hook
        elif isinstance(node, ast.Import | ast.ImportFrom):
            _read_import(node, place, into)
        elif isinstance(node, ast.Delete):
            for name in (
                inner.id
                for target in node.targets
                for inner in getattr(target, "elts", [target])
                if isinstance(inner, ast.Name)
            ):
                into.names.pop(name, None)
        elif warning := deprecations.warning_in(node):
            if not place.conditional:
                into.fact = into.fact._replace(deprecated=deprecations.announced(warning[0]))
        elif isinstance(node, ast.Expr):
            self._call(node.value, into)
        else:
            self._assignment(node, place, into)

    def _call(self, call: ast.expr, into: ModuleSource) -> None:
        if not isinstance(call, ast.Call) or not call.args:
            return
        if dotted(call.func) in ("__all__.extend", "__all__.append"):
            into.exported = [*(into.exported or ()), *_exports(call.args[0])]
        elif dotted(call.func) == "__all__.remove":
            into.exported = [name for name in into.exported or () if name != string(call.args[0])]
        elif dotted(call.func) == "setattr" and dotted(call.args[0]):
            into.patches += [(dotted(call.args[0]), string(name) or "*") for name in call.args[1:2]]

    def _assignment(self, node: ast.stmt, place: Place, into: ModuleSource) -> None:
        value = getattr(node, "value", None)
        if type(node).__name__ == "TypeAlias":  # Python 3.12 and later.
            declare(into.names, dotted(getattr(node, "name", None)), Fact("value"), place)
        for target in assigned(node):
            name = dotted(target)
            if name == "__all__" and value:
                adds = isinstance(node, ast.AugAssign) or "__all__" in map(dotted, ast.walk(value))
                into.exported = [*((into.exported or ()) if adds else ()), *_exports(value)]
            elif "." in name:
                into.patches.append(name.rpartition(".")[::2])
            elif name and (value or into.is_stub) and not isinstance(node, ast.AugAssign):
                declare(into.names, name, self._assigned_fact(name, node, into), place)

    @staticmethod
    def _assigned_fact(name: str, node: ast.stmt, into: ModuleSource) -> Fact:
        value = getattr(node, "value", None)
        other = dotted(value)
        if (
            other
            and other.partition(".")[0] != name
            and all(isinstance(t, ast.Name) for t in getattr(node, "targets", ()))
        ):
            return Fact("alias", f":{other}")
        return Fact("value")

    def _read_dynamic_names(self) -> None:
        source = self._source
        outside_hook = self._text.replace(self._definitions.text_of(self._hook), "") if self._hook else self._text
        is_open = any(pattern.search(outside_hook) for pattern in _WRITES_NAMES)
        is_open |= not self._hook and "__getattr__" in source.names
        # A hook that some function makes is most likely about the names that the function is given.
        patterns = {name for made in self._definitions.tables.get("__getattr__", ()) for name in names_in(made)}
        if self._hook:
            served = served_by(self._hook, self._definitions.tables, self._tree.body)
            for name in served.names - source.names.keys():
                source.names[name] = self._typed.names.get(name) or self._imported_by_hook(name)
            patterns, is_open = served.patterns, is_open or served.anything
            source.answers_anything = served.anything
        if is_open:
            # What type checkers are told is the best account of what it makes.
            source.names |= {
                name: fact for name, fact in self._typed.names.items() if name not in source.names and self._hook
            }
            source.stars += self._typed.stars
            patterns |= set(self._typed.names) | set(source.exported or ())
        patterns = {pattern for pattern in patterns - source.names.keys() if pattern.strip("*").isidentifier()}
        source.fact = source.fact._replace(dynamic="hook" if is_open else "", serves=tuple(sorted(patterns)))
        for names in re.findall(r"  global (\w+(?:, ?\w+)*) *(?:\n|#)", self._text):
            source.names |= {name: Fact("maybe") for name in re.findall(r"\w+", names) if name not in source.names}

    def _imported_by_hook(self, name: str) -> Fact:
        inside = ModuleSource(self._source.name, self._source.is_package)
        for node, _ in statements(self._hook.body if self._hook else ()):
            if isinstance(node, ast.Import | ast.ImportFrom):
                _read_import(node, Place(), inside)
        return inside.names.get(name, Fact("value"))

    def _module_patterns(self) -> Iterator[str]:
        """The strings that look like modules of this package. A part that varies is `*`."""
        top = self._source.name.partition(".")[0]
        for statement in self._tree.body:
            for node in ast.walk(statement):
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
                    parts = [node.left, node.right]
                pattern = _as_glob("".join(map(self._pattern_part, parts)))
                if not re.fullmatch(rf"{re.escape(top)}(\.[\w*]+)+", pattern):
                    continue
                if pattern.endswith("*"):
                    yield from (pattern[:-1] + name for name in names_in(statement))
                else:
                    yield pattern

    def _pattern_part(self, node: ast.AST) -> str:
        inner = node.value if isinstance(node, ast.FormattedValue) else node
        if isinstance(inner, ast.Call) and called_name(inner) == "escape" and inner.args:
            inner = inner.args[0]
        return self._source.name if dotted(inner) == "__name__" else string(node) or "*"


def _as_glob(pattern: str) -> str:
    """An import hook may match modules by a regular expression."""
    return re.sub(r"(?:\([^()]*\)|\\w[+*])+", "*", pattern).replace("\\.", ".")


def _read_import(node: ast.Import | ast.ImportFrom, place: Place, into: ModuleSource) -> None:
    for alias in node.names:
        # In a stub, only `import a as a` is meant for others.
        is_private = into.is_stub and alias.asname != alias.name
        if isinstance(node, ast.Import):
            top = alias.name.partition(".")[0]
            name, target = (alias.asname, alias.name) if alias.asname else (top, top)
        elif alias.name == "*":
            into.stars.append((into.absolute(node.module, node.level), place.conditional))
            continue
        else:
            name = alias.asname or alias.name
            target = f"{into.absolute(node.module, node.level)}:{'' if name == alias.name else alias.name}"
        declare(into.names, name, Fact("alias", target, flags=("private",) if is_private else ()), place)


def _exports(value: ast.expr) -> list[str]:
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add | ast.BitOr):
        return [*_exports(value.left), *_exports(value.right)]
    if isinstance(value, ast.List | ast.Tuple | ast.Set):
        return [name for item in value.elts for name in _exports(item)]
    if isinstance(value, ast.Starred):
        return _exports(value.value)
    if isinstance(value, ast.Call) and called_name(value) in ("list", "sorted", "set", "tuple") and value.args:
        return _exports(value.args[0])
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute) and value.func.attr == "copy":
        return _exports(value.func.value)
    if dotted(value).endswith("__all__"):
        return [f":{owner}"] if (owner := dotted(value).rpartition(".")[0]) else []
    return [string(value) or "*"]


def _first_column(table: ast.expr) -> Iterator[str]:
    for node in ast.walk(table):
        cells = node.keys if isinstance(node, ast.Dict) else node.elts[:1] if isinstance(node, ast.Tuple) else ()
        yield from (name for cell in cells if re.fullmatch(r"[\w.-]+", name := string(cell) or ""))
