"""From a release's files to its facts: the parts that depend on more than one file."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from repro.registry.api.facts import Fact, Facts, Key
from repro.registry.api.surface import Surface
from repro.registry.errors import InputError
from repro.runner.reading.source import ModuleSource

MAX_FACTS = 3_000_000
_MAX_STAR_DEPTH = 50
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


@dataclass
class _Namespace:
    names: dict[str, Fact]
    exported: dict[str, Fact] = field(default_factory=dict)
    """What a star import of it binds."""
    is_open: bool = False
    exports_more: bool = False
    """Whether a star import of it may bind names that reading does not show."""


def link(sources: Iterable[ModuleSource]) -> Facts:
    sources = list(sources)
    code = {source.name: source for source in sources if not source.is_stub}
    stubs = {source.name: source for source in sources if source.is_stub}
    for name in [*code, *stubs]:
        # A folder without `__init__.py` is a package too.
        while (name := name.rpartition(".")[0]) and name not in code and name not in stubs:
            code[name] = ModuleSource(name, is_package=True)
    return _Linker(code, stubs).facts()


class _Linker:
    def __init__(self, code: Mapping[str, ModuleSource], stubs: Mapping[str, ModuleSource]) -> None:
        self._code = code
        self._stubs = stubs
        self._names = sorted(code)
        self._namespaces: dict[tuple[str, bool], _Namespace] = {}
        self._facts: Facts = {}
        self._bound = 0

    def facts(self) -> Facts:
        facts = self._facts
        for name in sorted(self._code.keys() | self._stubs.keys()):
            self._add_module(name)
        for source in self._code.values():
            facts |= source.notes
            top = Key.of_module(source.name.partition(".")[0])
            if missing := {name for name in source.registered if Key.of_module(name) not in facts}:
                facts[top] = facts[top]._replace(serves=tuple(sorted({*facts[top].serves, *missing})))
        surface = Surface(facts.get)
        for name in self._code.keys() & self._stubs.keys():
            self._describe_by_stub(self._stubs[name], surface)
        classes = self._classes_by_variable()
        for source in self._code.values():
            self._add_fallbacks(source, surface)
            self._add_loads(source, surface)
            self._add_patches(source, surface)
            self._add_late_patches(source, surface, classes)
            self._add_keywords_of_decorators(source, surface)
        return facts

    def _add_fallbacks(self, source: ModuleSource, surface: Surface) -> None:
        """A lazy module may answer names beyond its table, as transformers 5 does those that end in TokenizerFast."""
        lazy_class = surface.follow(source.lazy_class, source.name).fact if source.lazy_class else None
        if lazy_class and (patterns := {pattern for pattern in lazy_class.serves if "*" in pattern}):
            fact = self._facts[source.key]
            self._facts[source.key] = fact._replace(serves=tuple(sorted({*fact.serves, *patterns})))

    def _add_loads(self, source: ModuleSource, surface: Surface) -> None:
        """A lazy package loads the module that defines a name when that name is imported from it."""
        own = (name for name in source.loads if name.partition(".")[0] in self._code)
        reached = (
            name if name in self._code else key.module if (key := surface.find(name).key) else "" for name in own
        )
        if loads := {name for name in reached if name and not f"{source.name}.".startswith(f"{name}.")}:
            self._facts[source.key] = self._facts[source.key]._replace(loads=tuple(sorted(loads)))

    def _add_module(self, name: str) -> None:
        code, stub = self._code.get(name), self._stubs.get(name)
        names: dict[str, Fact] = {}
        fact = code.fact if code else Fact("module", dynamic="compiled")
        is_open = code is None or self._namespace(code).is_open
        if stub and is_open and not (code and code.answers_anything) and not self._namespace(stub).is_open:
            fact = fact._replace(dynamic="compiled" if fact.dynamic == "compiled" else "").flagged("stub")
        elif is_open and not fact.dynamic:
            fact = fact._replace(dynamic="hook")
        if stub and is_open:
            declared_by_stub = self._namespace(stub).names.items()
            names |= {
                leaf: _from_stub(leaf, declared, fact.dynamic == "compiled") for leaf, declared in declared_by_stub
            }
            self._facts |= {key: member.flagged("stub") for key, member in stub.members.items()}
        if code:
            names |= {
                leaf: own
                for leaf, own in self._namespace(code).names.items()
                if own.kind != "maybe" or leaf not in names
            }
            self._facts |= code.members
        self._facts[Key.of_module(name)] = fact
        self._facts |= {Key(leaf, name): declared for leaf, declared in names.items()}

    def _namespace(self, source: ModuleSource, depth: int = 0) -> _Namespace:
        memo = source.name, source.is_stub
        if memo not in self._namespaces:
            # A circle of star imports sees what is there so far, as in Python.
            namespace = self._namespaces[memo] = _Namespace(dict(source.names), is_open=bool(source.fact.dynamic))
            for module, conditional in reversed(source.stars):
                self._import_all(namespace, module, conditional, depth)
            for package in source.scanned:
                self._export_folder(namespace, package, depth)
            self._settle_exports(source, namespace, depth)
            self._bound += len(namespace.names)
            if self._bound > MAX_FACTS:
                raise InputError(f"its star imports bind more than {MAX_FACTS:,} names, by {source.name}")
        return self._namespaces[memo]

    def _exporter(self, module: str, depth: int) -> _Namespace | None:
        code, stub = self._code.get(module), self._stubs.get(module)
        source = stub if stub and (code is None or code.fact.dynamic == "compiled") else code
        return self._namespace(source, depth + 1) if source and depth < _MAX_STAR_DEPTH else None

    def _import_all(self, namespace: _Namespace, module: str, conditional: bool, depth: int) -> None:
        other = self._exporter(module, depth)
        namespace.is_open |= other is None or other.exports_more
        for leaf, fact in other.exported.items() if other else ():
            if leaf not in namespace.names or namespace.names[leaf].kind == "maybe":
                namespace.names[leaf] = fact.flagged("conditional") if conditional and fact.kind != "maybe" else fact

    def _export_folder(self, namespace: _Namespace, package: str, depth: int) -> None:
        # A slash is the character after the dot.
        for name in self._names[bisect_left(self._names, f"{package}.") : bisect_left(self._names, f"{package}/")]:
            source, is_tool = self._code[name], name.rpartition(".")[2].startswith(("modular_", "convert_"))
            if source.exported is not None and not source.is_package and not is_tool:
                self._import_all(namespace, name, False, depth)

    def _settle_exports(self, source: ModuleSource, namespace: _Namespace, depth: int) -> None:
        alias, maybe = Fact("alias", f"{source.name}:"), Fact("maybe")
        public = {
            leaf: maybe if fact.kind == "maybe" else alias
            for leaf, fact in namespace.names.items()
            if not leaf.startswith("_") and "private" not in fact.flags
        }
        if source.exported is None:
            namespace.exported, namespace.exports_more = public, namespace.is_open
            return
        for entry in source.exported:
            if entry.startswith(":"):
                other = self._exporter(self._module_called(entry[1:], source), depth)
                namespace.exported |= (
                    {leaf: fact if fact.kind == "maybe" else alias for leaf, fact in other.exported.items()}
                    if other
                    else {}
                )
                namespace.exports_more |= other is None or other.exports_more
            elif entry.isidentifier():
                namespace.exported[entry] = alias
        if "*" in source.exported or namespace.exports_more:
            # What a module imports from other packages is for its own use.
            own = [leaf for leaf in public if not _is_foreign(namespace.names[leaf], source)]
            namespace.exported = dict.fromkeys(own, maybe) | namespace.exported
            namespace.exports_more |= namespace.is_open

    @staticmethod
    def _module_called(spelling: str, source: ModuleSource) -> str:
        head, dot, rest = spelling.partition(".")
        imported = source.names.get(head, Fact("alias", f"{source.name}:"))
        module = (imported.text + head if imported.text.endswith(":") else imported.text).replace(":", ".")
        return module + dot + rest

    def _describe_by_stub(self, stub: ModuleSource, surface: Surface) -> None:
        """Where the code only passes on something compiled, the stub says what it is."""
        for leaf, declared in stub.names.items():
            key = stub.key.inner(leaf)
            if declared.kind in ("class", "function") and key in self._facts:
                found = surface.follow(f":{leaf}", stub.name)
                if found.kind in ("alias", "value") and not found.foreign:
                    self._facts[key] = declared.flagged("stub")
                    inside = key.inner("").owner
                    self._facts |= {
                        k: member.flagged("stub") for k, member in stub.members.items() if k.owner == inside
                    }

    def _add_patches(self, source: ModuleSource, surface: Surface) -> None:
        for spelling, leaf in source.patches:
            owner = surface.follow(f":{spelling}", source.name)
            if owner.key and owner.fact and owner.kind in ("class", "module"):
                if leaf.isidentifier():
                    # Another module's patch holds only once that module has been imported.
                    self._facts.setdefault(
                        owner.key.inner(leaf), Fact("value" if owner.key.module == source.name else "maybe")
                    )
                elif not owner.fact.dynamic:
                    self._facts[owner.key] = owner.fact._replace(dynamic="hook")

    def _add_late_patches(self, source: ModuleSource, surface: Surface, classes: Mapping[str, Key]) -> None:
        """`classes` holds each under the name that a variable for its instances would have."""
        for spelling, leaf in source.late_patches:
            head, fact = spelling.partition(".")[0], Fact("maybe")
            if instance_of := classes.get(spelling.rpartition(".")[2]):
                owner, fact = surface.at(instance_of), Fact("attribute", flags=("conditional",))
            elif head in source.names:
                owner = surface.follow(f":{spelling}", source.name)
            else:
                owner = surface.find(spelling) if head == source.name.partition(".")[0] else None
            is_holder = owner and owner.kind in ("class", "module") and leaf.isidentifier()
            if owner and owner.key and is_holder and surface.inside(owner, leaf).fact is None:
                self._facts.setdefault(owner.key.inner(leaf), fact)

    def _classes_by_variable(self) -> dict[str, Key]:
        """A name of one word, such as `model`, stands for instances of too many classes."""
        found: defaultdict[str, list[Key]] = defaultdict(list)
        for source in self._code.values():
            for leaf in (leaf for leaf, fact in source.names.items() if fact.kind == "class"):
                if "dummy_" not in source.name:
                    found[_WORD_START.sub("_", leaf).lower()].append(source.key.inner(leaf))
        return {name: keys[0] for name, keys in found.items() if len(keys) == 1 and "_" in name.strip("_")}

    def _add_keywords_of_decorators(self, source: ModuleSource, surface: Surface) -> None:
        taken: dict[str, tuple[str, ...]] = {}
        for key, spellings in source.decorators.items():
            for spelling in spellings:
                if spelling not in taken:
                    decorator = surface.follow(f":{spelling}", source.name).fact
                    taken[spelling] = decorator.takes if decorator else ()
                if taken[spelling] and (fact := self._facts.get(key)) and fact.kind == "function":
                    self._facts[key] = fact._replace(takes=tuple(sorted({*fact.takes, *taken[spelling]})))


def _is_foreign(fact: Fact, source: ModuleSource) -> bool:
    target = re.split("[.:]", fact.text)[0]
    return fact.kind == "alias" and target not in ("", source.name.partition(".")[0])


def _from_stub(leaf: str, fact: Fact, is_compiled: bool) -> Fact:
    """A stub's own imports and helper types need not exist when the module runs."""
    is_helper = leaf.startswith("_") and (fact.kind in ("alias", "value") or not is_compiled)
    return fact.flagged("stub").flagged("private") if is_helper else fact.flagged("stub")
