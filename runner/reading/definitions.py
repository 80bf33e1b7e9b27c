"""Reading functions and classes."""

import ast
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence

from repro.registry.api.facts import Fact, Key, OldKeyword
from repro.registry.api.signatures import spell_parameters
from repro.registry.api.syntax import (
    Function,
    Place,
    Statements,
    assigned,
    called_name,
    dotted,
    is_constant,
    keyword_value,
    names_in,
    statements,
    string,
)
from repro.runner.reading import deprecations
from repro.runner.reading.hooks import Tables, served_by, tables_in
from repro.runner.reading.messages import raised_by
from repro.runner.reading.own_calls import calls_within
from repro.runner.reading.source import ModuleSource

_POPPED = re.compile(r"""kw(?:args|ds)?\.(?:pop|get)\(\s*["'](\w+)["']""")
_POPPED_IN_LOOP = re.compile(r"for \w+ in [(\[{]([^)\]}]{1,1000})[)\]}]:\s[^\n]{0,100}kwargs\.pop\(\w")
_TESTED = re.compile(r"""["'](\w+)["'] in \w*kwargs\b""")
_HANDED_ON = re.compile(r"(?<![\w.])(\w+)\([^()*]{0,200}\bkwargs\b")
_SETTERS = {"register_buffer": 0, "register_parameter": 0, "add_module": 0, "register_module": 0, "setattr": 1}
_SETS_BY_NAME = re.compile(
    r"""setattr_*\(\s*(?:self|cls),\s*+(?!["'])|(?:self\.__dict__|vars\(self\))(?:\.update|\[| =)"""
)
_MAKES_INSTANCES = re.compile(r"__(init|post_init|new|init_subclass)__|_?register_.*")
_BINDINGS = {"staticmethod": "static", "classmethod": "classmethod"}
_NOT_PATCHED = ("", "self", "cls")
_PROPERTIES = re.compile(r"(?i).*property|setter|getter|deleter")
# They turn a function into an object that is called in another way.
_REPLACING = {"command", "group", "callback", "fixture", "custom_op", "triton_op", "jit", "autotune", "register"}
# Its hook answers only what was assigned or registered, and reading sees both.
_SEEN_THROUGH = {Key("Module", "torch.nn.modules.module")}


def declare(scope: dict[str, Fact], name: str, fact: Fact, place: Place) -> None:
    """A later definition replaces an earlier one, unless it is only a fallback."""
    earlier = scope.get(name)
    if earlier is None:
        scope[name] = fact.flagged("conditional") if place.conditional else fact
        return
    if not place.conditional:
        scope[name] = fact
        return
    kept = earlier if place.fallback or fact.kind == "value" else fact
    if earlier.parameters != fact.parameters:
        kept = kept._replace(parameters=None) if kept.kind == "function" else kept
    certain = place.fallback or "conditional" not in earlier.flags
    flags = [flag for flag in kept.flags if flag != "conditional"]
    scope[name] = kept._replace(flags=tuple(flags if certain else [*flags, "conditional"]))


class Definitions:
    def __init__(self, source: ModuleSource, text: str, tree: ast.Module) -> None:
        self._source = source
        self._lines = text.split("\n")
        self.tables = tables_in(tree.body)
        self.constants = {name: values[0] for name, values in self.tables.items() if len(values) == 1}
        self._attributes: dict[str, set[str]] = {}
        """For each class that is being read, what its methods set on instances."""
        self._functions = {node.name: node for node in tree.body if isinstance(node, Function)}

    def text_of(self, node: ast.stmt) -> str:
        return "\n".join(self._lines[node.lineno - 1 : node.end_lineno])

    def read(self, node: Function | ast.ClassDef, key: Key, place: Place, scope: dict[str, Fact]) -> None:
        if isinstance(node, ast.ClassDef):
            if not (place.fallback and node.name in scope):
                declare(scope, node.name, self._class(node, key), place)
            else:
                declare(scope, node.name, scope[node.name], place)
            return
        fact = self._function(node, key)
        decorators = set(map(called_name, node.decorator_list))
        if "overload" in decorators or (self._source.is_stub and node.name in scope):
            fact = fact._replace(parameters=None)
        if not (decorators & {"setter", "deleter"} and node.name in scope):
            declare(scope, node.name, fact, place)

    def note_statement(self, node: ast.stmt, place: Place, key: Key, variables: Mapping[str, ast.expr]) -> None:
        """Its message or imports. `key` is the function or module that it stands in."""
        if isinstance(node, (ast.Raise, ast.Assert)):
            owner = key.inner("").owner
            for leaf, fact in raised_by(node, place, variables):
                self._source.notes[Key(leaf, owner)] = fact
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self._source.note_import(node, place, late=not key.is_module)

    def _function(self, node: Function, key: Key) -> Fact:
        decorators = [called_name(decorator) for decorator in node.decorator_list]
        takes = self._keywords_taken(node)
        old = {keyword.name: keyword for keyword in deprecations.keywords_kept_by(node.decorator_list)}
        deprecated = deprecations.deprecated_by(node.decorator_list)
        subject = key.holder.leaf if node.name == "__init__" else node.name
        keywords = [*(argument.arg for argument in (*node.args.args, *node.args.kwonlyargs)), *takes]
        body = list(self._body(node, key))
        if key.is_member and "staticmethod" not in decorators:
            self._attributes.setdefault(key.owner, set()).update(_set_on_instances(node, body))
        for statement, place in body:
            self._source.late_patches += _patches(statement, node)
            if warning := deprecations.warning_in(statement):
                if deprecations.deprecates_owner(warning[1], place, subject):
                    deprecated = deprecations.announced(warning[0])
                old |= {
                    keyword.name: keyword for keyword in deprecations.deprecated_keywords(*warning, place, keywords)
                }
        if any(map(_PROPERTIES.fullmatch, decorators)):
            return Fact("property", deprecated=deprecated)
        if wrappers := [name for item in node.decorator_list if (name := dotted(getattr(item, "func", item)))]:
            self._source.decorators[key] = wrappers
        lenient = any("positional" in name or name.startswith("kwonly_to") for name in decorators)
        parameters = spell_parameters(node.args, lenient)
        if not node.args.kwarg and any(name.startswith("filter_out") for name in decorators):
            parameters = f"{parameters},**kwargs".lstrip(",")
        return Fact(
            "function",
            parameters=None if _REPLACING.intersection(decorators) else parameters,
            takes=tuple(sorted(takes)),
            old_keywords=tuple(old.values()),
            deprecated=deprecated,
            flags=tuple(flag for name, flag in _BINDINGS.items() if name in decorators),
        )

    def _body(self, node: Function, key: Key) -> Iterator[tuple[ast.stmt, Place]]:
        """Its statements. What they and any inner functions raise or import is noted on the way."""
        assignments: dict[str, ast.expr] = {}
        variables = ChainMap(assignments, self.constants)
        for statement, place in statements(node.body):
            if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                assignments[statement.targets[0].id] = statement.value
                if len(statement.targets) == 1:
                    continue
            if isinstance(statement, Function):
                yield from ((inner, Place(handling=True)) for inner, _ in self._body(statement, key))
            else:
                self.note_statement(statement, place, key, variables)
                yield statement, place

    def _keywords_taken(self, node: Function) -> set[str]:
        """A decorator takes them in the function that it returns, or in a helper."""
        wraps = any(isinstance(inner, Function) for inner in node.body)
        text = self.text_of(node) if node.args.kwarg or wraps else ""
        helpers = {name for name in _HANDED_ON.findall(text) if name in self._functions} if wraps else ()
        text = "\n".join([text, *(self.text_of(self._functions[name]) for name in helpers)])
        if wraps and not node.args.kwarg:
            # A keyword that a decorator only looks at is still passed on.
            text = re.sub(r"\.get\(|(?<=['\"]) in ", "", text)
        looped = {word for words in _POPPED_IN_LOOP.findall(text) for word in re.findall(r"[\"'](\w+)", words)}
        tested = _TESTED.findall(text) if " in kwargs" in text or "_kwargs:" in text else ()
        wrappers = [inner for inner in ast.walk(node) if isinstance(inner, Function)][1:] if wraps else []
        added = (argument.arg for inner in wrappers if inner.args.kwarg for argument in inner.args.kwonlyargs)
        return {*_POPPED.findall(text), *looped, *tested, *added}

    def _class(self, node: ast.ClassDef, key: Key) -> Fact:
        members: dict[str, Fact] = {}
        methods: dict[str, Function] = {}
        for statement, place in statements(node.body):
            if isinstance(statement, Function | ast.ClassDef):
                if not place.typing_only:
                    self.read(statement, key.inner(statement.name), place, members)
                if isinstance(statement, Function):
                    methods[statement.name] = statement
            else:
                for name, fact in self._class_variables(statement, members):
                    declare(members, name, fact, place)
        for name, forms in calls_within(methods, self._lines).items():
            if name in members and members[name].kind == "function":
                members[name] = members[name]._replace(calls=forms)
        for name in self._attributes.pop(key.inner("").owner, ()):
            members.setdefault(name, Fact("attribute"))
        fact = self._dynamic(node, methods, members) if key not in _SEEN_THROUGH else Fact("class")
        # Python renames private members, so no other code can use these names.
        public = {name: member for name, member in members.items() if not re.fullmatch(r"__.*(?<!__)", name)}
        self._source.members |= {key.inner(name): member for name, member in public.items()}

        decorators = {called_name(decorator): decorator for decorator in node.decorator_list}
        dataclass = decorators.get("dataclass")
        fields = (
            None if not dataclass or is_constant(keyword_value(dataclass, "init"), False) else _fields(node, dataclass)
        )
        remakes = "__init_subclass__" in methods or "strict" in decorators or (dataclass and len(decorators) > 2)
        by_constructor = members["__init__"].deprecated if "__init__" in members else None
        by_decorator = deprecations.deprecated_by(node.decorator_list)
        return fact._replace(
            bases=tuple(dotted(base.value if isinstance(base, ast.Subscript) else base) or "?" for base in node.bases),
            parameters=fields,
            old_keywords=tuple(_deprecated_fields(methods["__post_init__"], members))
            if "__post_init__" in methods
            else (),
            deprecated=by_constructor if by_decorator is None else by_decorator,
            flags=("remakes",) if remakes else (),
        )

    def _class_variables(self, node: ast.stmt, members: Mapping[str, Fact]) -> Iterator[tuple[str, Fact]]:
        value = getattr(node, "value", None)
        for name in (target.id for target in assigned(node) if isinstance(target, ast.Name)):
            if value is None or called_name(value) == "field":
                yield name, Fact("attribute")
            elif dotted(value) in members and members[dotted(value)].kind == "function":
                yield name, members[dotted(value)]
            else:
                yield name, Fact("value")
            if name == "__slots__" and value:
                yield from ((slot, Fact("attribute")) for slot in names_in(value))
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (((alias.asname or alias.name).partition(".")[0], Fact("value")) for alias in node.names)

    def _dynamic(self, node: ast.ClassDef, methods: Mapping[str, Function], members: dict[str, Fact]) -> Fact:
        hooks = [methods[name] for name in ("__getattr__", "__getattribute__") if name in methods]
        tables: Tables = {**self.tables, **tables_in(node.body)} if hooks else {}
        served = [served_by(hook, tables) for hook in hooks]
        patterns = {pattern for answers in served for pattern in answers.names | answers.patterns}
        if "__getattribute__" in methods or "attribute_map" in members:
            # It renames attributes by a table, which each subclass may fill.
            patterns |= {name for value in tables_in(node.body).get("attribute_map", ()) for name in names_in(value)}
        fact = Fact("class", serves=tuple(sorted(patterns)))
        if any(answers.anything for answers in served) or ("__getattr__" in members and not hooks):
            return fact._replace(dynamic="hook")
        making = (method for name, method in methods.items() if _MAKES_INSTANCES.fullmatch(name))
        metaclass = called_name(next((given.value for given in node.keywords if given.arg == "metaclass"), None))
        if metaclass not in ("", "ABCMeta") or any(_SETS_BY_NAME.search(self.text_of(method)) for method in making):
            # The names are most likely in a table of its own.
            keys = (string(key) for table in ast.walk(node) if isinstance(table, ast.Dict) for key in table.keys)
            patterns |= {key for key in keys if key and key.isidentifier() and key not in members}
            return Fact("class", dynamic="sets", serves=tuple(sorted(patterns)))
        return fact


def _fields(node: ast.ClassDef, dataclass: ast.expr) -> str:
    positional: list[str] = []
    by_keyword: list[str] = []
    keyword_only = is_constant(keyword_value(dataclass, "kw_only"), True)
    for statement, _ in statements(node.body):
        if not (isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)):
            continue
        annotation, value = ast.unparse(statement.annotation), statement.value
        if annotation.endswith("KW_ONLY"):
            keyword_only = True
        elif "ClassVar" not in annotation and not is_constant(keyword_value(value, "init"), False):
            optional = value is not None
            if isinstance(value, ast.Call) and called_name(value) == "field":
                optional = any(given.arg in ("default", "default_factory") for given in value.keywords)
            group = by_keyword if keyword_only or is_constant(keyword_value(value, "kw_only"), True) else positional
            group.append(statement.target.id + ("=" if optional else ""))
    return ",".join([*positional, "*", *by_keyword] if by_keyword else positional)


def _deprecated_fields(post_init: Function, fields: Mapping[str, Fact]) -> Iterator[OldKeyword]:
    for statement, place in statements(post_init.body):
        if warning := deprecations.warning_in(statement):
            yield from deprecations.deprecated_keywords(*warning, place, fields)


def _patches(statement: ast.stmt, function: Function) -> list[tuple[str, str]]:
    """The attributes that it sets on other things than its own instance, each after its owner."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(call, ast.Call) and dotted(call.func) == "setattr" and len(call.args) == 3:
        owner, name = dotted(call.args[0]), string(call.args[1])
        is_foreign = owner not in _NOT_PATCHED
        return [(owner, leaf) for leaf in ([name] if name else names_in(function))] if is_foreign else []
    targets = (target for target in assigned(statement) if isinstance(target, ast.Attribute))
    patches = ((dotted(target.value), target.attr) for target in targets)
    return [(owner, leaf) for owner, leaf in patches if owner not in _NOT_PATCHED]


def _set_on_instances(method: Function, body: Statements) -> Iterator[str]:
    arguments: Sequence[ast.arg] = [*method.args.posonlyargs, *method.args.args]
    if not arguments:
        return
    own = arguments[0].arg
    for statement, _ in body:
        if isinstance(statement, ast.Expr):
            call = statement.value
            if not isinstance(call, ast.Call) or (setter := called_name(call).strip("_")) not in _SETTERS:
                continue
            receivers = (dotted(call.func).partition(".")[0], *map(dotted, call.args[:1]))
            place = 0 if setter == "setattr" and len(call.args) == 2 else _SETTERS[setter]
            if own in receivers or not dotted(call.func):
                yield from filter(str.isidentifier, filter(None, map(string, call.args[place : place + 1])))
        elif not isinstance(statement, ast.AugAssign):
            targets = (target for target in assigned(statement) if isinstance(target, ast.Attribute))
            yield from (target.attr for target in targets if dotted(target.value) == own)
