"""The lines of a project that an upgrade breaks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from repro.registry.api.facts import REQUIREMENTS
from repro.registry.api.library import ApiHistory
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.breaches import Breach, ClaimChecker
from repro.registry.breakage.judging import with_sole_owner
from repro.registry.breakage.messages import override_message, use_message
from repro.registry.code import ProjectCode
from repro.registry.code.claims import Claim, CodePlace, Use

_RULES = {
    "missing": "missing-name",
    "keyword": "unknown-keyword",
    "twice": "positional-argument",
    "positional": "positional-argument",
    "shifted": "positional-argument",
    "required": "required-argument",
    "deprecated": "deprecated",
}


@dataclass(frozen=True)
class LineFinding:
    claim: Claim
    place: CodePlace
    rule: str
    package: str
    name: str
    """As `repro api` takes it."""
    at: str | None
    """None if the whole package goes."""
    certain: bool
    message: str
    replacement: str | None = None

    @property
    def breaks(self) -> bool:
        return self.rule != "deprecated" and not self.place.silenced


class ProjectLines:
    """A project's uses of the packages that were read, which can be tried against any later versions."""

    def __init__(self, code: ProjectCode, before: ApiStack, moving: Set[str]) -> None:
        self._checker = ClaimChecker(before)
        self._code = code
        self._before = before
        self._suspects: dict[Claim, None] = {}
        providers = {top: package.name for top in sorted(code.imported) if (package := before.history.providing(top))}
        self._modules = list(providers)
        affected = _depending_on(moving, before.history)
        self._claims: dict[Claim, Claim] = {}
        """Each as the project makes it, and as it is judged. Any other would only unpack history for nothing."""
        for claim in code.claims:
            if claim.is_guess:
                owned = with_sole_owner(claim, before, [top for top, name in providers.items() if name in moving])
                self._claims |= {claim: owned} if owned else {}
            elif any(providers.get(name.partition(".")[0]) in affected for name in claim.bases or [claim.name]):
                self._claims[claim] = claim

    def findings(self, versions: Mapping[str, str], unsure: Set[str] = frozenset()) -> list[LineFinding]:
        """`unsure` are packages for which a neighbouring release stands in."""
        found: list[LineFinding] = []
        for claim, judged in self._claims.items():
            uses = self._uses(claim) if self._checker.problems(judged, versions) else ()
            for breach in self._checker.breaches(judged, versions) if uses else ():
                self._suspects[claim] = None
                found += [_finding(use, breach, breach.package not in unsure) for use in uses]
        return found

    def all_hold(self, versions: Mapping[str, str]) -> bool:
        """Whether no line breaks, even likely. Those that broke in other versions are tried first."""
        broken = next((claim for claim in (*self._suspects, *self._claims) if self._breaks(claim, versions)), None)
        if broken:
            self._suspects[broken] = None
        return broken is None

    def _breaks(self, claim: Claim, versions: Mapping[str, str]) -> bool:
        problems = (
            problem for problem in self._checker.problems(self._claims[claim], versions) if problem.kind != "deprecated"
        )
        return any(not _place(use, problem.subject).silenced for problem in problems for use in self._uses(claim))

    def _uses(self, claim: Claim) -> Sequence[Use]:
        is_ambiguous = claim.is_guess and with_sole_owner(claim, self._before, self._modules) is None
        return () if is_ambiguous else self._code.uses_of(claim)


def _depending_on(names: Set[str], history: ApiHistory) -> Set[str]:
    """Those packages and all that require them, whose classes may derive from theirs."""
    requiring = {
        package.name
        for package in history.packages()
        if any(key.owner == REQUIREMENTS and key.leaf in names for key in package.packaging_keys())
    }
    return names if requiring <= names else _depending_on(requiring | names, history)


def in_order(findings: Iterable[LineFinding]) -> list[LineFinding]:
    """Of those that say the same of one line, only the most certain is kept."""
    distinct: dict[object, LineFinding] = {}
    for finding in sorted(findings, key=lambda found: not found.certain):
        distinct.setdefault((replace(finding.place, column=0), finding.name, finding.rule), finding)
    return sorted(distinct.values(), key=lambda found: found.place.order)


def lines_without_package(code: ProjectCode, dropped: Mapping[str, str]) -> Iterator[LineFinding]:
    """`dropped` names the package of each top-level module. A list that drops one may still pull it in."""
    imports = (claim for claim in code.claims if claim.is_import and claim.root in dropped)
    for use in (use for claim in imports for use in code.uses_of(claim)):
        top = use.claim.root
        message = f"{top} comes from {dropped[top]}, which the new environment does not list"
        yield LineFinding(use.claim, use.place, "missing-package", dropped[top], top, None, False, message)


def _place(use: Use, keyword: str) -> CodePlace:
    return dict(use.keywords).get(keyword, use.place)


def _finding(use: Use, breach: Breach, is_release: bool) -> LineFinding:
    problem, is_override = breach.problem, use.claim.kind == "override"
    names_parameter = problem.subject.isidentifier() and not is_override
    message = override_message(use.spelling, breach) if is_override else use_message(breach)
    return LineFinding(
        use.claim,
        _place(use, problem.subject),
        "override" if is_override else _RULES[problem.kind],
        breach.package,
        f"{breach.name}({problem.subject})" if names_parameter else breach.name,
        breach.at,
        breach.certain and use.firm and is_release,
        message + (f"; use {breach.replacement}" if breach.replacement else ""),
        breach.replacement,
    )
