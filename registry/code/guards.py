"""Whether a project already allows for a line to fail."""

import ast
import enum
import re
from collections.abc import Collection, Mapping, Set

from repro.registry.api.syntax import called_name, string, strings_in
from repro.registry.code.resolving import ExpressionResolver
from repro.registry.code.scopes import Binding, Guard, Namespace

_FEATURE_TESTS = {"hasattr", "getattr", "dir", "vars", "signature", "getfullargspec", "co_varnames", "TYPE_CHECKING"}
_ABOUT_VERSIONS = re.compile(
    r"(?i)version|(?:^|_)(?:ver|v\d+|ge|gte?|le|lte?|major|minor)(?:_|$)|(?:greater|less)_?(?:or|than|eq)"
    r"|at_?least|newer|older|\d_\d|(?:transformers|torch|numpy|trl|peft|hub|datasets)_?\d"
)
_VERSION = re.compile(r"[\w-]*[<>=!~ ]*\d+\.\d+[\w.]*")
_CATCH_ALL = {"Exception", "BaseException"}
_MAX_STEPS = 4


class Protection(enum.IntEnum):
    NONE = 0
    PERHAPS = 1
    """Its function is used only inside a `try` that catches everything, which may well just report it and exit."""
    FULL = 2


class Guards:
    def __init__(self, resolver: ExpressionResolver, references: Mapping[str, Set[Guard | None]]) -> None:
        self._resolver = resolver
        self._references = references
        self._tests: dict[ast.AST, bool] = {}
        self._users: dict[tuple[str, str], Protection] = {}

    def protection(self, guard: Guard | None, error: str, module: str, names: Collection[str] = ()) -> Protection:
        """Against that exception, for a line in that `module` which needs those `names`."""
        found = self._direct(guard, error, names, Protection.FULL)
        return max(found, self._of_users(module, error))

    def _direct(self, guard: Guard | None, error: str, names: Collection[str], catch_all: Protection) -> Protection:
        found = Protection.NONE
        while guard and found < Protection.FULL:
            if guard.catches and _survives(guard.catches, error):
                found = Protection.FULL
            elif _CATCH_ALL.intersection(guard.catches):
                found = max(found, catch_all)
            if guard.test and self._decides(guard, guard.test, names):
                found = Protection.FULL
            if guard.definition:
                found = max(found, self._of_users(guard.definition, error))
            guard = guard.outer
        return found

    def _of_users(self, name: str, error: str) -> Protection:
        """A function, class or module is as safe as the least safe of the places that use it."""
        if (name, error) not in self._users:
            self._users[name, error] = Protection.NONE  # Meanwhile, for those that use each other.
            places = self._references.get(name) or [None]
            each = (self._direct(guard, error, (), Protection.PERHAPS) for guard in places)
            self._users[name, error] = Protection.NONE if None in places else min(each)
        return self._users[name, error]

    def _decides(self, guard: Guard, test: ast.expr, names: Collection[str]) -> bool:
        if not self._is_probe(test, guard.scope, _MAX_STEPS):
            return False
        # A check for a least version at the top of a file says nothing about all that follows it.
        is_about_it = not guard.left_by or any(text in names for text in strings_in(test))
        return is_about_it or (guard.left_by == "return" and not _is_on_an_object(test))

    def _is_probe(self, test: ast.AST, scope: Namespace, steps: int) -> bool:
        """Whether it asks for a version or a feature, itself or through the project's flags and functions."""
        if test not in self._tests:
            self._tests[test] = False
            nodes = list(ast.walk(test))
            named = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
            bindings = (binding for node in named for binding in self._resolver.bindings(node, scope))
            self._tests[test] = any(map(_asks, nodes)) or (
                steps > 0 and any(self._holds_probe(binding, steps - 1) for binding in bindings)
            )
        return self._tests[test]

    def _holds_probe(self, binding: Binding, steps: int) -> bool:
        source, guard = binding.source, binding.guard
        if isinstance(source, ast.Constant) and guard:
            # A flag that is set in each branch.
            is_tried = _survives(guard.catches, "ImportError") or bool(_CATCH_ALL.intersection(guard.catches))
            return is_tried or (
                guard.test is not None and not guard.left_by and self._is_probe(guard.test, guard.scope, steps)
            )
        if isinstance(source, Namespace):
            is_short = not source.is_class and len(getattr(source.node, "body", ())) < 12
            return is_short and any(self._holds_probe(result, steps) for result in source.returns if steps)
        if isinstance(source, ast.expr):
            return self._is_probe(source, binding.scope, steps)
        return steps > 0 and any(
            self._holds_probe(other, steps - 1) for other in self._resolver.through_imports(binding)
        )


def _survives(caught: Collection[str], error: str) -> bool:
    """A `try` around an import usually holds the first uses of what it imports too."""
    return error in caught or "ImportError" in caught or "ModuleNotFoundError" in caught


def _asks(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        is_lookup = called_name(node) == "find_spec" and any("." in text for text in strings_in(node))
        return is_lookup or any(_VERSION.fullmatch(string(given) or "") for given in node.args)
    name = called_name(node) if isinstance(node, ast.Name | ast.Attribute) else ""
    return name in _FEATURE_TESTS or _ABOUT_VERSIONS.search(name) is not None


def _is_on_an_object(test: ast.expr) -> bool:
    """Such as `getattr(self, "ready", False)`, which is about the program's state and not about a release."""
    calls = (
        node for node in ast.walk(test) if isinstance(node, ast.Call) and called_name(node) in ("hasattr", "getattr")
    )
    return any(call.args and called_name(call.args[0]) in ("self", "args", "config", "cfg") for call in calls)
