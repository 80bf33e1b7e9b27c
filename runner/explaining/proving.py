"""Finding the smallest set of edits whose graft flips the outcome. Pure: the trial is a callback."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from repro.runner.explaining.edits import WHOLE_FILE, Edit, Side, other
from repro.runner.search.minimise import narrow

GraftTrial = Callable[[Side, frozenset[Edit]], bool | None]
"""Whether that release's outcome flips once it has those edits of the other's; None if that cannot be told."""

_TRIED_ALONE = 15
_GROWTH = 4


@dataclass(frozen=True)
class Proof:
    onto: Side
    edits: frozenset[Edit]
    minimal: bool
    """False if the trials ran out before each edit was shown to be needed."""


@dataclass(frozen=True)
class Attempted:
    proof: Proof | None
    out_of_trials: bool = False
    whole_graft_ran: bool = False
    """With every edit grafted, the script still ran and still had its old outcome."""


class _OutOfTrials(Exception):
    pass


def prove(ranked: Sequence[Edit], failing: Side, trial: GraftTrial, allowed: int) -> Attempted:
    """Curing the failing release is tried first, since a graft that is merely broken can fail but hardly pass."""
    tried: dict[tuple[Side, frozenset[Edit]], bool | None] = {}

    def flips(onto: Side, edits: frozenset[Edit]) -> bool | None:
        if (onto, edits) not in tried:
            if len(tried) >= allowed:
                raise _OutOfTrials
            tried[onto, edits] = trial(onto, edits)
        return tried[onto, edits]

    supported = {onto: _Support(ranked, other(onto)) for onto in (failing, other(failing))}

    def guesses() -> Iterator[tuple[Side, Sequence[Edit]]]:
        # Most causes are one edit, and a few edits together often do not even import.
        for edit in ranked[: min(_TRIED_ALONE, allowed // 4 + 1)]:
            yield failing, [edit]
            if flips(failing, supported[failing](frozenset([edit]))) is None:
                yield other(failing), [edit]
        for onto in supported:
            yield from ((onto, group) for group in _groups(ranked, other(onto)))

    def narrowed(onto: Side, guess: Sequence[Edit]) -> Proof:
        core = supported[onto](frozenset(narrow(guess, lambda edits: flips(onto, supported[onto](edits)))))
        needed = narrow([edit for edit in ranked if edit in core], lambda edits: flips(onto, edits))
        return Proof(onto, frozenset(needed), minimal=True)

    with suppress(_OutOfTrials):
        for onto, guess in guesses():
            if flips(onto, supported[onto](frozenset(guess))):
                return Attempted(narrowed(onto, guess))
        return Attempted(None, whole_graft_ran=any(tried.get((onto, frozenset(ranked))) is False for onto in supported))
    best = min((key for key, flipped in tried.items() if flipped), key=lambda key: len(key[1]), default=None)
    return Attempted(best and Proof(*best, minimal=len(best[1]) == 1), out_of_trials=True)


def _groups(ranked: Sequence[Edit], donor: Side) -> Iterator[Sequence[Edit]]:
    """Ever more of the best. Removals come last, since ungrafted code may still need what they remove."""
    harmless = [edit for edit in ranked if edit.texts[donor] is not None]
    size = _GROWTH
    while size < len(harmless):
        yield harmless[:size]
        size *= _GROWTH
    yield from filter(None, (harmless, ranked))


class _Support:
    """Adds what grafted code mentions and only the donor has: its helpers, imports and modules."""

    def __init__(self, edits: Sequence[Edit], donor: Side) -> None:
        self._donor = donor
        self._additions = defaultdict(list)
        for edit in edits:
            if edit.texts[other(donor)] is None:
                is_file = edit.place[-1] == WHOLE_FILE
                for name in re.findall(r"\w+", edit.file) if is_file else edit.place[-1].split(", "):
                    self._additions[name.partition(".")[0]].append(edit)
        futures = [edit for edit in edits if any(statement.is_future for statement in edit.statements[donor])]
        self._futures = {edit.file: edit for edit in futures if edit.place[-1] != WHOLE_FILE}

    def __call__(self, edits: frozenset[Edit]) -> frozenset[Edit]:
        found, pending = set(edits), list(edits)
        while pending:
            needed = set(self._needed_by(pending.pop())) - found
            found |= needed
            pending += needed
        return frozenset(found)

    def _needed_by(self, edit: Edit) -> Iterator[Edit]:
        if edit.file in self._futures:
            yield self._futures[edit.file]
        statements = list(edit.statements[self._donor])
        while statements:
            statement = statements.pop()
            statements += statement.body if edit.texts[other(self._donor)] is None else ()
            for node in ast.walk(statement.node):
                if isinstance(node, ast.Name):
                    yield from (added for added in self._additions[node.id] if added.file == edit.file)
                elif isinstance(node, ast.Attribute):
                    yield from (added for added in self._additions[node.attr] if not _is_import(added, self._donor))
                elif isinstance(node, ast.alias | ast.ImportFrom):
                    dotted = node.name if isinstance(node, ast.alias) else node.module or ""
                    yield from self._additions[dotted.rpartition(".")[2]]


def _is_import(edit: Edit, side: Side) -> bool:
    return all(isinstance(statement.node, ast.Import | ast.ImportFrom) for statement in edit.statements[side])
