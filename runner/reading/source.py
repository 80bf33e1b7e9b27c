"""What one file declares, before it is linked with the rest of its release."""

import ast
import sys
from dataclasses import dataclass, field

from repro.registry.api.facts import IMPORTS, Fact, Facts, Key
from repro.registry.api.syntax import Place


@dataclass
class ModuleSource:
    name: str
    is_package: bool = False
    is_stub: bool = False
    fact: Fact = Fact("module")  # noqa: RUF009 (it is a tuple)
    names: dict[str, Fact] = field(default_factory=dict)
    members: Facts = field(default_factory=dict)
    notes: Facts = field(default_factory=dict)
    """Its messages, its imports from other packages and its model types."""
    stars: list[tuple[str, bool]] = field(default_factory=list)
    """The modules that it imports everything from, and whether under a condition."""
    exported: list[str] | None = None
    """Its `__all__`. An entry with a colon stands for the `__all__` of that module, and `*` for what is computed."""
    answers_anything: bool = False
    """Whether its `__getattr__` goes beyond what a stub could list."""
    scanned: list[str] = field(default_factory=list)
    """The packages whose every module's `__all__` it exports lazily."""
    lazy_class: str = ""
    """The class of the object that takes its place in `sys.modules`, as `module:name`."""
    registered: set[str] = field(default_factory=set)
    """Patterns of the modules that it may put in `sys.modules`."""
    loads: set[str] = field(default_factory=set)
    """What it imports as it loads, with nothing to guard that. Not all of these are modules."""
    decorators: dict[Key, list[str]] = field(default_factory=dict)
    patches: list[tuple[str, str]] = field(default_factory=list)
    """The attributes that it sets on things that it imported."""
    late_patches: list[tuple[str, str]] = field(default_factory=list)
    """Those that its functions set, if they are ever called."""

    @property
    def key(self) -> Key:
        return Key.of_module(self.name)

    def absolute(self, module: str | None, level: int) -> str:
        package = self.name.split(".")[: None if self.is_package else -1]
        above = package[: max(len(package) - level + 1, 0)] if level else []
        return ".".join([*above, *([module] if module else [])])

    def note_import(self, node: ast.Import | ast.ImportFrom, place: Place, late: bool) -> None:
        """`late` is for an import in a function, which runs only when that is called."""
        if not (late or place.conditional or place.typing_only):
            above = self.absolute(node.module, node.level) if isinstance(node, ast.ImportFrom) else ""
            self.loads |= {above, *(f"{above}.{alias.name}".lstrip(".") for alias in node.names)}
        if isinstance(node, ast.ImportFrom):
            imported = [(node.module or "", alias.name) for alias in node.names if not node.level]
            # The module is noted as well, for a question that names nothing in it.
            imported += [(node.module or "").rpartition(".")[::2]] if imported else []
        else:
            imported = [alias.name.rpartition(".")[::2] for alias in node.names]
        flags = {"conditional": place.conditional or place.typing_only, "late": late}
        fact = Fact("import", flags=tuple(flag for flag, holds in flags.items() if holds))
        for module, leaf in imported:
            top = (module or leaf).partition(".")[0]
            if top != self.name.partition(".")[0] and top not in sys.stdlib_module_names:
                key = Key(leaf, f"{IMPORTS}{self.name} {module}")
                self.notes[key] = min(fact, self.notes.get(key, fact), key=_protection)


def _protection(fact: Fact) -> tuple[bool, bool]:
    return "conditional" in fact.flags, "late" in fact.flags
