"""The lines of a project that an upgrade breaks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass

from repro.registry.api.changes import deprecation
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.breaches import Breach, ClaimChecker
from repro.registry.breakage.judging import with_sole_owner
from repro.registry.code import ProjectCode
from repro.registry.code.claims import Claim, CodePlace, Use
from repro.registry.util import counted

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
        self._uses: defaultdict[Claim, list[Use]] = defaultdict(list)
        self._suspects: dict[Claim, None] = {}
        providers = {top: package.name for top in sorted(code.imported) if (package := before.history.providing(top))}
        moving_modules = [top for top, name in providers.items() if name in moving]
        by_claim = defaultdict(list)
        for use in code.uses:
            by_claim[use.claim].append(use)
        for claim, uses in by_claim.items():
            owned = with_sole_owner(claim, before, moving_modules) if claim.is_guess else claim
            # The packages that stay are searched only now, since that unpacks much of their history.
            if owned and (owned is claim or with_sole_owner(claim, before, list(providers))):
                self._uses[owned] += uses

    def findings(self, versions: Mapping[str, str], unsure: Set[str] = frozenset()) -> list[LineFinding]:
        """`unsure` are packages for which a neighbouring release stands in."""
        found: dict[object, LineFinding] = {}
        for claim, uses in self._uses.items():
            for breach in self._checker.breaches(claim, versions):
                self._suspects[claim] = None
                for finding in (_finding(use, breach, breach.package not in unsure) for use in uses):
                    found.setdefault((finding.place, finding.name, finding.rule), finding)
        return list(found.values())

    def all_hold(self, versions: Mapping[str, str]) -> bool:
        """Whether no line breaks, even likely. Those that broke in other versions are tried first."""
        broken = next((claim for claim in (*self._suspects, *self._uses) if self._breaks(claim, versions)), None)
        if broken:
            self._suspects[broken] = None
        return broken is None

    def _breaks(self, claim: Claim, versions: Mapping[str, str]) -> bool:
        problems = (problem for problem in self._checker.problems(claim, versions) if problem.kind != "deprecated")
        return any(not _place(use, problem.subject).silenced for problem in problems for use in self._uses[claim])


def lines_without_package(code: ProjectCode, dropped: Mapping[str, str]) -> Iterator[LineFinding]:
    """`dropped` names the package of each top-level module. A list that drops one may still pull it in."""
    seen = set()
    for use in code.uses:
        top = use.claim.name.partition(".")[0]
        if use.claim.kind in ("module", "import") and top in dropped and (use.place.path, top) not in seen:
            seen.add((use.place.path, top))
            message = f"{top} comes from {dropped[top]}, which the new environment does not list"
            yield LineFinding(use.place, "missing-package", dropped[top], top, None, False, message)


def _place(use: Use, keyword: str) -> CodePlace:
    return dict(use.keywords).get(keyword, use.place)


def _finding(use: Use, breach: Breach, is_release: bool) -> LineFinding:
    problem, is_override = breach.problem, use.claim.kind == "override"
    names_parameter = problem.subject.isidentifier() and not is_override
    message = _override_message(use.spelling, breach) if is_override else _message(breach)
    return LineFinding(
        _place(use, problem.subject),
        "override" if is_override else _RULES[problem.kind],
        breach.package,
        f"{breach.name}({problem.subject})" if names_parameter else breach.name,
        breach.at,
        breach.certain and use.firm and is_release,
        message + (f"; use {breach.replacement}" if breach.replacement else ""),
        breach.replacement,
    )


def _when(breach: Breach) -> str:
    return f"{'before' if breach.is_downgrade else 'since'} {breach.package} {breach.at}"


def _message(breach: Breach) -> str:
    (kind, subject, _), name, when = breach.problem, breach.name, _when(breach)
    match kind:
        case "missing":
            return f"{name} was {'only added' if breach.is_downgrade else 'removed'} in {breach.package} {breach.at}"
        case "keyword":
            return f"{name} takes no keyword {subject} {when}"
        case "twice":
            return f"{name} gets {subject} both by position and by keyword {when}"
        case "positional":
            return f"{name} takes at most {counted(int(subject), 'positional argument')} {when}"
        case "shifted":
            return f"{name} takes another parameter in the place of {subject} {when}"
        case "required":
            return f"{name} requires {subject} {when}"
    subject = f"the keyword {subject} of {name}" if subject else name
    return f"{subject} is {deprecation(breach.until)} ({when})"


def _override_message(override: str, breach: Breach) -> str:
    kind, subject, caller = breach.problem
    passes = {
        "keyword": f"with the keyword {subject}",
        "twice": f"with {subject} as a keyword, in another place than the override has it",
        "required": f"without {subject}",
    }.get(kind) or f"with {counted(int(subject), 'positional argument')}"
    return f"{override} does not fit {breach.name} {_when(breach)}: {caller} calls it {passes}"
