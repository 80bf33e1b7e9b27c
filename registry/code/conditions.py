"""What a condition in a project asks about, itself or through the project's own flags and functions."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from repro.registry.api.syntax import called_name, dotted, string, strings_in
from repro.registry.code.resolving import ExpressionResolver
from repro.registry.code.scopes import Binding, CodeScope, Guard, PartOf
from repro.registry.code.values import Instance, Named

_MAX_STEPS = 4
_LONGEST_HELPER = 12
_CONTENTS = {"__all__", "__dataclass_fields__", "co_varnames", "TYPE_CHECKING", "MYPY"}
_INSPECTING = {"dir", "vars", "getattr", "signature", "getfullargspec", "fields"}
_PACKAGES = r"(?:transformers|torch|numpy|trl|peft|hub|hf|datasets|accelerate|diffusers|tokenizers|bnb|bitsandbytes)"
_VERSION_WORDS = (
    r"(?:(?<![a-z\d])(?:ver|version|v?\d+|ge|gte?|le|lte?|major|minor|new|old)(?![a-z])|greater|less|least)"
)
_JOINED = r"(?:_|is|at|of|or|than|equal)*"
_OF_A_PACKAGES_VERSION = re.compile(
    r"(?i)^__version__$|parse_version|parsed_version"
    rf"|{_PACKAGES}{_JOINED}{_VERSION_WORDS}|{_VERSION_WORDS}{_JOINED}{_PACKAGES}"
)
_OF_SOME_VERSION = re.compile(
    r"(?i)(?:^|_)(?:ver|version|v\d+|newer|older|at_?least)(?:_|$)"
    rf"|{_PACKAGES}.*{_VERSION_WORDS}|{_VERSION_WORDS}.*{_PACKAGES}"
)
# Bare or in a requirement, and so not the name of a model, like Qwen2.5.
_VERSION = re.compile(r"(?:[\w-]* *[<>=!~]+ *|v)?\d+\.\d+[\w.]*")


@dataclass(frozen=True)
class Asking:
    release: bool = False
    """It asks for the version or the contents of some package."""
    anything_of: bool = False
    """It asks whether some object has some attribute."""
    perhaps: bool = False
    """Only a name suggests that it is about a version."""
    words: frozenset[str] = frozenset()
    """The parts of its strings."""
    tried: frozenset[str] = frozenset()
    """The packages of which something was tried in order to set its flags."""
    looks_into: bool = False
    """It looks into some object, as `getattr` and `dir` do."""
    versions_of: frozenset[str] = frozenset()
    """The packages whose `__version__` it reads."""

    @classmethod
    def all_of(cls, parts: Iterable["Asking"]) -> "Asking":
        parts = list(parts)
        return cls(
            any(part.release for part in parts),
            any(part.anything_of for part in parts),
            any(part.perhaps for part in parts),
            frozenset().union(*(part.words for part in parts)),
            frozenset().union(*(part.tried for part in parts)),
            any(part.looks_into for part in parts),
            frozenset().union(*(part.versions_of for part in parts)),
        )


class Conditions:
    def __init__(self, resolver: ExpressionResolver) -> None:
        self._resolver = resolver
        self._asked: dict[ast.AST, Asking] = {}

    def asking(self, test: ast.AST, scope: CodeScope, steps: int = _MAX_STEPS) -> Asking:
        if test not in self._asked:
            self._asked[test] = Asking()  # Meanwhile, for a flag that depends on itself.
            self._asked[test] = Asking.all_of(part for node in ast.walk(test) for part in self._of(node, scope, steps))
        return self._asked[test]

    def _of(self, node: ast.AST, scope: CodeScope, steps: int) -> Iterator[Asking]:
        name = called_name(node)
        if isinstance(node, ast.Call):
            has_version = any(_VERSION.fullmatch(string(given) or "") for given in node.args)
            of_package = bool(node.args) and isinstance(self._resolver.meaning(node.args[0], scope), Named)
            is_lookup = name == "find_spec" and any("." in text for text in strings_in(node))
            inspects = name in ("signature", "getfullargspec") or (name in (*_INSPECTING, "hasattr") and of_package)
            is_parsed = name in ("version", "Version") or dotted(node.func).endswith("version.parse")
            is_sure = has_version or is_lookup or inspects or is_parsed
            yield Asking(is_sure, anything_of=name == "hasattr", looks_into=name in _INSPECTING)
        elif isinstance(node, ast.Name | ast.Attribute):
            is_sure = name in _CONTENTS or _OF_A_PACKAGES_VERSION.search(name) is not None
            yield Asking(is_sure, perhaps=_OF_SOME_VERSION.search(name) is not None)
            if name == "__version__" and isinstance(version := self._resolver.meaning(node, scope), Named):
                yield Asking(versions_of=frozenset([version.dotted.partition(".")[0]]))
            for binding in self._resolver.bindings(node, scope) if steps else ():
                yield from self._of_binding(binding, steps - 1)
        elif text := string(node):
            yield Asking(words=frozenset(text.split(".")))

    def _of_binding(self, binding: Binding, steps: int) -> Iterator[Asking]:
        source = binding.source.whole if isinstance(binding.source, PartOf) else binding.source
        if isinstance(source, ast.Constant):
            yield from self._of_branch(binding.guard, steps)
        elif isinstance(source, CodeScope):
            is_helper = not source.is_class and len(getattr(source.node, "body", ())) < _LONGEST_HELPER
            for result in source.returns if is_helper and steps else ():
                yield from self._of_binding(result, steps - 1)
        elif isinstance(source, ast.expr):
            asked = self.asking(source, binding.scope, steps)
            # An object that was built with a version test among its arguments answers for much else.
            is_object = isinstance(self._resolver.meaning(source, binding.scope, binding.order), Instance)
            is_object = is_object and isinstance(source, ast.Call) and not called_name(source).endswith("Version")
            yield Asking(perhaps=asked.release or asked.perhaps) if is_object else asked
        elif steps:
            for other in self._resolver.through_imports(binding):
                yield from self._of_binding(other, steps - 1)

    def _of_branch(self, guard: Guard | None, steps: int) -> Iterator[Asking]:
        """For a flag that is set in each branch."""
        if guard and guard.attempt:
            yield Asking(tried=packages_tried(guard.attempt))
        elif guard and guard.test and not guard.left_by:
            yield self.asking(guard.test, guard.scope, steps)


def packages_tried(attempt: ast.AST) -> frozenset[str]:
    """Those of which the body of a `try` imports or uses something."""
    nodes = list(ast.walk(attempt))
    imported = (node.module or "" for node in nodes if isinstance(node, ast.ImportFrom))
    modules = (alias.name for alias in nodes if isinstance(alias, ast.alias) and "." in alias.name)
    used = (node.id for node in nodes if isinstance(node, ast.Name))
    return frozenset(name.partition(".")[0] for name in (*imported, *modules, *used))
