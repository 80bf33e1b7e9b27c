"""How one file differs between two releases, as edits that can be grafted one by one. Pure."""

import ast
import difflib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from repro.runner.explaining.outline import DOCSTRING, Function, Statement, outline

MODULE = "<module>"
WHOLE_FILE = "<file>"
ORDER = "<order>"
MAX_DIFF_CHARACTERS = 6000

Side = Literal["old", "new"]
_Place = tuple[str, ...]
_Slot = tuple[str, int]


def other(side: Side) -> Side:
    return "new" if side == "old" else "old"


@dataclass(frozen=True, eq=False)
class Edit:
    """A function, a class's header or another statement that differs; or a whole file; or an order of statements."""

    file: str
    place: _Place
    """The classes around it, and then its name."""
    statements: dict[Side, Sequence[Statement]]
    texts: dict[Side, str | None]
    """None where that release lacks it."""

    @property
    def is_function(self) -> bool:
        return self._defined is not None

    @property
    def function(self) -> str:
        """The qualified name of the code that it belongs to."""
        if self.place[-1] == WHOLE_FILE:
            return MODULE
        if self._defined:
            return ".".join([*self.place[:-1], self._defined])
        is_class = any(isinstance(part.node, ast.ClassDef) for side in self.statements.values() for part in side)
        return ".".join(self.place if is_class else self.place[:-1]) or MODULE

    @property
    def diff(self) -> str:
        old, new = ((text or "").splitlines() for text in self.texts.values())
        lines = list(difflib.unified_diff(old, new, lineterm=""))[2:]
        # Line numbers within one function would mislead.
        return "\n".join("@@" if line.startswith("@@") else line for line in lines)

    @cached_property
    def _defined(self) -> str | None:
        if self.place[-1] == WHOLE_FILE:
            return None
        nodes = [statement.node for side in self.statements.values() for statement in side]
        if any(isinstance(node, Function) for node in nodes):
            return self.place[-1]
        # A function that is defined under `if` or `try`.
        old, new = ({found for part in side for found in _functions(part.node)} for side in self.statements.values())
        names = {name for name, _ in old ^ new}
        return names.pop() if len(names) == 1 else None


def _functions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, ast.dump(child)
        else:
            yield from _functions(child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix)


class ChangedFile:
    def __init__(self, path: str, old: str | None, new: str | None) -> None:
        self.path = path
        self._sources: dict[Side, str | None] = {"old": old, "new": new}
        before, after = (None if source is None else outline(source) for source in (old, new))
        self._outlines: dict[Side, Sequence[Statement]] = {"old": before or (), "new": after or ()}
        if before is None or after is None:
            self.edits = [Edit(path, (WHOLE_FILE,), self._outlines, self._sources)]
        else:
            self.edits = list(self._compare(before, after, ()))

    def grafted(self, onto: Side, chosen: Collection[Edit]) -> str | None:
        """That release's file with the chosen edits taken from the other's. None if the file is then gone."""
        places = {edit.place for edit in self.edits if edit in chosen}
        if len(places) == len(self.edits):
            return self._sources[other(onto)]
        merged = _merge(self._outlines[onto], self._outlines[other(onto)], (), places, "")
        return "\n".join(merged) + "\n"

    def _compare(self, old: Sequence[Statement], new: Sequence[Statement], scope: _Place) -> Iterator[Edit]:
        olds, news = _by_name(old), _by_name(new)
        for name in dict.fromkeys([*news, *olds]):
            before, after = olds[name], news[name]
            if name == DOCSTRING:
                continue
            nested = _same_class(before, after)
            if _codes(before, nested) != _codes(after, nested):
                texts: dict[Side, str | None] = {"old": _shown(before, nested), "new": _shown(after, nested)}
                yield Edit(self.path, (*scope, name), {"old": before, "new": after}, texts)
            if nested:
                yield from self._compare(before[0].body, after[0].body, (*scope, name))
        shared = _slots(old).keys() & _slots(new).keys()
        first, second = (
            "\n".join(slot[0] for slot in _slots(side) if slot in shared and slot[0] != DOCSTRING)
            for side in (old, new)
        )
        if first != second:
            yield Edit(self.path, (*scope, ORDER), {"old": (), "new": ()}, {"old": first, "new": second})


def _by_name(statements: Sequence[Statement]) -> defaultdict[str, list[Statement]]:
    named = defaultdict(list)
    for statement in statements:
        named[statement.name].append(statement)
    return named


def _slots(statements: Sequence[Statement]) -> dict[_Slot, Statement]:
    counts: Counter[str] = Counter()
    slots = {}
    for statement in statements:
        slots[statement.name, counts[statement.name]] = statement
        counts[statement.name] += 1
    return slots


def _same_class(one: Sequence[Statement], another: Sequence[Statement]) -> bool:
    return len(one) == len(another) == 1 and bool(one[0].body and another[0].body)


def _codes(statements: Sequence[Statement], headers_only: bool = False) -> list[object]:
    return [(line.code, None if headers_only else _codes(line.body)) for line in statements if line.code]


def _shown(statements: Sequence[Statement], headers_only: bool) -> str | None:
    return "\n".join(statement.shown(with_body=not headers_only) for statement in statements) or None


def _merge(
    base: Sequence[Statement], donor: Sequence[Statement], scope: _Place, chosen: Collection[_Place], indent: str
) -> list[str]:
    ours, theirs = _slots(base), _slots(donor)
    our_names, their_names = _by_name(base), _by_name(donor)
    slots = _interleaved(*((theirs, ours) if (*scope, ORDER) in chosen else (ours, theirs)))
    slots.sort(key=lambda slot: (slot != (DOCSTRING, 0), not (ours.get(slot) or theirs[slot]).is_future))
    texts = []
    for slot in slots:
        place = (*scope, slot[0])
        statement = (theirs if place in chosen else ours).get(slot)
        if statement is None:
            continue
        if _same_class(our_names[slot[0]], their_names[slot[0]]):
            inner = ours[slot].body[0].indent
            body = _merge(ours[slot].body, theirs[slot].body, place, chosen, inner) or [f"{inner}pass"]
        else:
            body = [statement.whole_text for statement in statement.body]
        texts.append("\n".join([indent + statement.text, *body]))
    return texts


def _interleaved(leading: Collection[_Slot], following: Collection[_Slot]) -> list[_Slot]:
    """All of `leading` in its order. Each of the others comes after whatever preceded it in `following`."""
    order = list(leading)
    position = 0
    for slot in following:
        if slot in leading:
            position = max(position, order.index(slot) + 1)
        else:
            order.insert(position, slot)
            position += 1
    return order
