"""Finding the commit that changed an outcome, on the real graph. It runs nothing itself.

The first parents are bisected first, since a side branch may have forked long ago and have another history of the bug.
Where that ends at a merge, the search goes down into the branch that brought the new outcome. A merge is named only
when none of its branches did.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Protocol

from repro.registry.verdict import Outcome, Transition, Verdict, prevailing
from repro.registry.verdict.transitions import find_transitions
from repro.runner.search.confirm import Samples, confirmed
from repro.runner.search.line import UNTESTABLE_SAMPLE


class CommitGraph(Protocol):
    """What the search asks of a repository."""

    def parents(self, commit: str) -> Sequence[str]: ...
    def merge_base(self, one: str, another: str) -> str | None: ...
    def is_ancestor(self, ancestor: str, descendant: str) -> bool: ...
    def between(self, known: list[str], newest: str) -> list[str]: ...
    def line(self, ancestor: str, descendant: str) -> list[str]: ...
    def best_to_try(self, older: str, newer: str) -> list[str]: ...


@dataclass(frozen=True)
class CommitTransition:
    transition: Transition
    merges: tuple[str, ...] = ()
    """Those that brought it in, innermost first."""
    other_parents: tuple[str, ...] = ()
    """Where a merge is named: its other parents that have the old outcome."""


class GraphSearch:
    def __init__(self, repository: CommitGraph, samples: Samples, width: int = 1, exhaustive: bool = False) -> None:
        self._repository = repository
        self._samples = samples
        self._width = width
        self._exhaustive = exhaustive

    def locate(self, older: str, newer: str) -> list[CommitTransition]:
        """The two differ in outcome. Reruns may overturn a pass, and the search then goes on from there."""
        while True:
            found = self._across_branches(older, newer) if self._outcome(older) is not self._outcome(newer) else []
            sides = [
                replace(change.transition, before=parent)
                for change in found
                for parent in (change.transition.before, *change.other_parents)
            ]
            if confirmed(sides, self._samples, {}):
                return found

    def _across_branches(self, older: str, newer: str) -> list[CommitTransition]:
        """A release branch is no ancestor of the next release. Their common ancestor tells on which side it changed."""
        base = self._repository.merge_base(older, newer)
        assert base is not None
        if self._outcome(base) is self._outcome(older):
            return self._along(self._repository.line(base, newer))
        if self._outcome(base) is self._outcome(newer):
            return self._along(self._repository.line(base, older))
        # It cannot tell, so look on each branch for a commit that has the other end's outcome.
        toward_newer = self._along([older, *self._repository.line(base, newer)])
        if all(change.transition.before != older for change in toward_newer):
            return toward_newer
        toward_older = self._along([newer, *self._repository.line(base, older)])
        if all(change.transition.before != newer for change in toward_older):
            return toward_older
        other = toward_older[0].transition
        return [self._with_gap(toward_newer[0], [*other.untestable, *other.not_run, other.at]), *toward_newer[1:]]

    def _along(self, line: Sequence[str]) -> list[CommitTransition]:
        return [self._refined(transition, line) for transition in self._transitions(line)]

    def _transitions(self, line: Sequence[str]) -> list[Transition]:
        if self._exhaustive:
            self._samples.sample(dict.fromkeys(line, 1), len(line))
        while True:
            verdicts: dict[str, Verdict] = {commit: prevailing(runs) for commit, runs in self._samples.seen.items()}
            transitions = [change for change in find_transitions(line, verdicts) if change.before]
            batch = [commit for change in transitions for commit in self._next_to_try(change, line)]
            if not batch:
                return transitions
            steps_left = sum(len(change.not_run).bit_length() for change in transitions)
            self._samples.sample(dict.fromkeys(batch, 1), steps_left)

    def _next_to_try(self, transition: Transition, line: Sequence[str]) -> Iterator[str]:
        """The edges of an untestable stretch are found first. Its inside is only sampled."""
        untried = set(transition.not_run)
        inside = line[line.index(transition.before or "") + 1 : line.index(transition.at)]
        for _ in range(self._width):
            runs = [list(run) for is_untried, run in groupby(inside, untried.__contains__) if is_untried]
            edges = [run for run in runs if run[0] == inside[0] or run[-1] == inside[-1]]
            if not (runs := edges or (runs if len(transition.untestable) < UNTESTABLE_SAMPLE else [])):
                return
            run = max(runs, key=len)
            preferred = self._repository.best_to_try(line[line.index(run[0]) - 1], run[-1])
            choice = next((commit for commit in preferred if commit in run), run[len(run) // 2])
            untried.remove(choice)
            yield choice

    def _refined(self, transition: Transition, line: Sequence[str]) -> CommitTransition:
        before, at = transition.before, transition.at
        assert before is not None
        old, new = self._outcome(before), self._outcome(at)
        cleared, other_parents = [before], []
        for merge in (*transition.untestable, at):
            for parent in self._repository.parents(merge):
                if parent in line or self._repository.is_ancestor(parent, before):
                    continue
                base = self._repository.merge_base(before, parent)
                if self._outcome(parent) is old:
                    cleared.append(parent)
                    other_parents += [parent] if merge == at else []
                elif base is None:
                    continue  # An unrelated history, which stays in the gap.
                elif self._outcome(base) is new:
                    cleared.append(parent)  # The branch only inherited it.
                elif inner := self._within_branch(transition, merge, base, parent):
                    return inner
        suspects = self._repository.between(cleared, at)
        cleared += [commit for commit in suspects if commit in self._samples.seen and self._outcome(commit) is old]
        suspects = self._repository.between(cleared, at)
        return self._with_gap(CommitTransition(transition, other_parents=tuple(other_parents)), suspects)

    def _within_branch(self, outer: Transition, merge: str, base: str, tip: str) -> CommitTransition | None:
        """Where the branch's own ends cannot tell, the outer boundary's sides stand in for them."""
        assert outer.before is not None
        start = [] if self._outcome(base).decisive else [outer.before]
        end = [] if self._outcome(tip).decisive else [outer.at]
        line = [*start, *self._repository.line(base, tip), *end]
        transition = [change for change in self._transitions(line) if change.kind == outer.kind][-1]
        if transition.at == outer.at:
            return None
        inner = self._refined(transition, line)
        return replace(inner, merges=(*inner.merges, merge))

    def _with_gap(self, found: CommitTransition, suspects: Sequence[str]) -> CommitTransition:
        transition, seen = found.transition, self._samples.seen
        others = [
            c for c in dict.fromkeys([*transition.untestable, *transition.not_run, *suspects]) if c != transition.at
        ]
        untestable = tuple(commit for commit in others if commit in seen and not self._outcome(commit).decisive)
        not_run = tuple(commit for commit in others if commit not in untestable)
        return replace(found, transition=replace(transition, untestable=untestable, not_run=not_run))

    def _outcome(self, commit: str) -> Outcome:
        if commit not in self._samples.seen:
            self._samples.sample({commit: 1}, 1)
        return prevailing(self._samples.seen[commit]).outcome
