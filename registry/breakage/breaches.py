"""Which of a project's claims stop holding between two sets of releases, at which release, and how surely."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from repro.registry.api.changes import moved_to
from repro.registry.api.package import PackageApi
from repro.registry.api.signatures import parse_signature
from repro.registry.api.stack import ApiStack, Sighted
from repro.registry.api.surface import Presence
from repro.registry.api.timelines import shortest_name
from repro.registry.breakage.judging import Judgement, Problem, calls_to, holders_of, judge
from repro.registry.code.claims import Claim


@dataclass(frozen=True)
class Breach:
    """A problem that one claim newly has."""

    problem: Problem
    certain: bool
    package: str
    at: str
    """The later of the two neighbouring releases between which it changed."""
    is_downgrade: bool
    name: str
    replacement: str | None
    until: str
    """For a deprecation, the release that is announced to remove it."""


class ClaimChecker:
    def __init__(self, before: ApiStack) -> None:
        self._before = before
        self._judged: dict[Claim, tuple[Judgement, tuple[str, ...]]] = {}

    def problems(self, claim: Claim, versions: Mapping[str, str]) -> dict[Problem, bool]:
        """Those that are new once the packages are at `versions`, each with whether it is certain."""
        old, consulted = self._as_before(claim)
        if all(versions.get(name) in (None, self._before.versions.get(name)) for name in consulted):
            return {}
        stack = self._before.moved(versions)
        return dict(_new_problems(claim, old, judge(claim, stack), self._before, stack))

    def breaches(self, claim: Claim, versions: Mapping[str, str]) -> Iterator[Breach]:
        for problem, certain in self.problems(claim, versions).items():
            yield self._located(claim, problem, certain, versions)

    def _as_before(self, claim: Claim) -> tuple[Judgement, tuple[str, ...]]:
        if claim not in self._judged:
            stack = self._before.moved({})
            self._judged[claim] = judge(claim, stack), tuple(stack.consulted)
        return self._judged[claim]

    def _located(self, claim: Claim, problem: Problem, certain: bool, versions: Mapping[str, str]) -> Breach:
        """The packages are moved one by one, and the one that brings the problem is searched by halves."""
        moved: dict[str, str] = {}
        for name in dict.fromkeys([*self._as_before(claim)[1], *versions]):
            if name in versions and problem in self.problems(claim, moved | {name: versions[name]}):
                break
            moved |= {name: versions[name]} if name in versions else {}
        package = self._before.history.package(name)
        path = releases_between(package, self._before.release_of(package), versions[name])
        step = bisect_left(path, True, 1, key=lambda version: problem in self.problems(claim, moved | {name: version}))
        last, first = (
            judge(claim, self._before.moved(moved | {name: version})) for version in path[step - 1 : step + 1]
        )
        at = max(path[step - 1 : step + 1], key=package.versions.index)
        spelt = _name(claim, self._as_before(claim)[0].sighted)
        # A name may be gone for a while before it turns up in another place.
        final = judge(claim, self._before.moved(versions))
        replacement = _replacement(problem, spelt, last, first, final, self._before.moved(versions))
        return Breach(problem, certain, name, at, at != path[step], spelt, replacement, _until(problem, final))


def releases_between(package: PackageApi, start: str, end: str) -> list[str]:
    """From one to the other, with both."""
    first, last = package.versions.index(start), package.versions.index(end)
    return package.versions[first : last + 1] if first <= last else package.versions[last : first + 1][::-1]


def _new_problems(
    claim: Claim, old: Judgement, new: Judgement, before: ApiStack, stack: ApiStack
) -> Iterator[tuple[Problem, bool]]:
    if old.sighted.found.presence is not Presence.PRESENT:
        return
    # Each way in which a base class calls an override may fail or work by itself, and its callers may be renamed.
    broken = {problem.caller for problem in old.problems if problem.kind != "deprecated"}
    known = {problem[:2] for problem in old.problems}
    problems = [problem for problem in new.problems if problem.caller not in broken and problem[:2] not in known]
    for problem in problems or ([] if broken or new.problems else _shifted(claim, old, new)):
        if problem.kind == "missing":
            if not _is_mixed_in(claim, old.sighted, stack) and not _is_now_served(
                claim, old.sighted, new.sighted, before
            ):
                yield problem, _surely_gone(claim, old.sighted, new.sighted)
        elif problem.kind in ("deprecated", "shifted"):
            yield problem, False
        elif claim.kind == "override":
            # If working code already misfitted one call, the base class probably looks before it calls.
            yield problem, not broken and _is_only_way(claim, problem.caller, stack)
        elif old.signature and new.signature:
            yield problem, _surely_called(claim, new.sighted, stack)


def _is_only_way(claim: Claim, caller: str, stack: ApiStack) -> bool:
    """A method that makes the call in two ways chooses between them, and may choose the one that fits."""
    own = parse_signature(claim.own_parameters)
    return all(own.misfits(form, int(claim.on_instance)) for by, form in calls_to(claim, stack) if by == caller)


def _shifted(claim: Claim, old: Judgement, new: Judgement) -> list[Problem]:
    """An argument that goes to another parameter now. One that was merely renamed is in neither of the other lists."""
    passed = zip(old.filled[: claim.form.positional if claim.form else 0], new.filled, strict=False)
    moved = (was for was, now in passed if was != now and (was in new.filled or now in old.filled))
    return [Problem("shifted", was) for was in moved][:1]


def _is_mixed_in(claim: Claim, old: Sighted, stack: ApiStack) -> bool:
    """Whether a base class gave up a mixin, which its subclasses may now name themselves."""
    if claim.exact or old.found.key is None:
        return False
    return stack.find(old.found.key.dotted).found.presence is Presence.PRESENT


def _is_now_served(claim: Claim, old: Sighted, new: Sighted, before: ApiStack) -> bool:
    """Data that a class stops declaring is still there if it has begun to make attributes as it runs."""
    if new.found.presence is Presence.ABSENT or old.found.kind == "function":
        return False
    if old.found.kind == "attribute" and not claim.exact:
        return True
    owners = [before.find(name) for name in claim.bases or [claim.name.rpartition(".")[0]]]
    facts = [owner.found.fact for owner in owners]
    facts += [base.fact for owner in owners for base in before.ancestors(owner) if base]
    return "sets" not in new.found.flags and not any(fact and fact.dynamic == "hook" for fact in facts)


def _surely_gone(claim: Claim, old: Sighted, new: Sighted) -> bool:
    # What sets attributes by name sets data, and no methods.
    is_absent = new.found.presence is Presence.ABSENT or (old.found.kind == "function" and "sets" in new.found.flags)
    # Any code may set an attribute on an object, and a stub often lags behind compiled code.
    is_declared = old.found.kind != "attribute" and "stub" not in new.found.flags
    return is_absent and is_declared and (claim.exact or not holders_of(claim.name, new))


def _surely_called(claim: Claim, new: Sighted, stack: ApiStack) -> bool:
    """Whether the call reaches that very definition, and not a subclass's or another class's."""
    if new.found.kind == "class":
        return not any(base and base.surface.at(base.key.inner("__new__")) for base in stack.ancestors(new))
    return "stub" not in new.found.flags and (claim.exact or len(holders_of(claim.name, new)) == 1)


def _name(claim: Claim, old: Sighted) -> str:
    if not claim.bases:
        return claim.name
    if old.package is None or old.found.key is None or claim.name == "__init__":
        return claim.bases[0]
    return shortest_name(old.package, old.version, old.found.key)


def _replacement(
    problem: Problem, name: str, last: Judgement, first: Judgement, final: Judgement, stack: ApiStack
) -> str | None:
    """`last` and `first` are on either side of the change, and `final` is where the upgrade ends."""
    if problem.kind == "missing" and (package := last.sighted.package):
        place = moved_to(package, last.sighted.found, last.sighted.version, stack.release_of(package), name)
        return place if place and stack.find(place).found.presence is Presence.PRESENT else None
    if problem.kind not in ("keyword", "deprecated") or not (last.signature and first.signature and final.signature):
        return None
    announced = [
        old.replacement
        for side in (last, final)
        if side.signature and (old := side.signature.old_keyword(problem.subject))
    ]
    renamed = [now for was, now in zip(last.filled, first.filled, strict=False) if was == problem.subject]
    is_lone_change = last.signature.keywords ^ first.signature.keywords == {problem.subject, *renamed}
    candidates = [*announced, *(renamed if is_lone_change else ())]
    return next((keyword for keyword in candidates if keyword in final.signature.keywords), None)


def _until(problem: Problem, final: Judgement) -> str:
    if problem.subject:
        return old.until if final.signature and (old := final.signature.old_keyword(problem.subject)) else ""
    return final.sighted.found.fact.deprecated or "" if final.sighted.found.fact else ""
