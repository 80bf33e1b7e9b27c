"""`repro check` with the API history: the moves that an upgrade forces, its conflicts, and the lines that it breaks."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from repro.registry.api.library import ApiHistory
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.conflicts import ConflictFinder, PairConflicts
from repro.registry.breakage.requirements import ForcedMove, Unmet
from repro.registry.breakage.sides import as_read, read_sides
from repro.registry.breakage.touching import Vocabulary, untouched_cases
from repro.registry.checking.check import Check, check_upgrade, stated_versions
from repro.registry.checking.examination import CodeCheck, Examination
from repro.registry.checking.ignore import read_excluded
from repro.registry.checking.installable import SetChooser
from repro.registry.checking.moves import Moves
from repro.registry.checking.standing import Impact
from repro.registry.checking.version_set import HeldBack, VersionSet
from repro.registry.checking.working_pairs import PairFinding, heeded_grids, pair_findings, unknown_pairs
from repro.registry.code import ProjectCode, read_code
from repro.registry.code.files import patterns_in
from repro.registry.grids import Grid
from repro.registry.history import Profile
from repro.registry.model import Device
from repro.registry.stated import StatedEnvironment
from repro.registry.util.names import public_version, same_release


@dataclass(frozen=True)
class ProjectCheck:
    cases: Check
    """With `code` it includes the forced moves. Without it, it only lacks the new hits that those prevent."""
    forced: Sequence[ForcedMove]
    forced_hits: Sequence[Impact]
    """Cases that only the forced moves newly hit."""
    unmet: Sequence[Unmet]
    """Requirements that keep the new versions from being installed together."""
    pairs: Sequence[PairConflicts]
    code: CodeCheck | None
    grids: Sequence[PairFinding] = ()
    install: VersionSet | None = None
    """Only for requirements to apply, and without `code`, which has its furthest versions."""
    held_back: Sequence[HeldBack] = ()
    """The rest of the answer is for the releases that these are held at."""
    unchecked: Sequence[str] = ()
    """For requirements to apply, the stated packages of which no release was read, and which may refuse the move."""
    forced_unknown: Sequence[str] = ()
    """Cases that no result covers after the forced moves, and that only those concern."""
    for_another_python: Sequence[str] = ()
    """The releases that do not support the stated Python, where either is new."""
    unknown_versions: Sequence[str] = ()
    """Packages of the API history or of a grid whose version after the upgrade is not stated."""

    @property
    def breaks(self) -> bool:
        """Whether something new and certain fails the gate."""
        # Where an old release was not read, the conflict may have been there before.
        unread = {gap.package for gap in self.code.gaps} if self.code else set()
        has_conflict = any(pair.conflicts[0].breaks and unread.isdisjoint(pair.versions) for pair in self.pairs)
        in_code = self.code and (has_conflict or any(found.certain and found.breaks for found in self.code.findings))
        return bool(in_code or self.cases.names("newly_hit") or any(found.breaks for found in self.grids))


def read_project(
    paths: Sequence[str | Path],
    environment: StatedEnvironment,
    history: ApiHistory,
    exclude: Sequence[str] = (),
    settings: Path | None = None,
) -> ProjectCode:
    """`exclude` is relative to the working folder, and the patterns in the `settings` file to that file."""
    excluded = [
        *(patterns_in(settings.parent, read_excluded(settings)) if settings else ()),
        *patterns_in(Path.cwd(), exclude),
    ]
    return read_code(paths, excluded, lambda top: history.package_of(top) in environment.packages)


def check_project(
    profiles: Sequence[Profile],
    before: StatedEnvironment,
    to: StatedEnvironment | Sequence[str],
    history: ApiHistory,
    code: ProjectCode | None = None,
    device: Device = "cpu",
    ignore: Mapping[str, str] | None = None,
    grids: Sequence[Grid] = (),
) -> ProjectCheck:
    """`to` is a whole environment, or requirements to apply to `before`."""
    ignored_pairs = {name for name in ignore or () if ":" in name}
    ignore = {name: reason for name, reason in (ignore or {}).items() if name not in ignored_pairs}
    known = {package.name for package in history.packages()}.union(*(grid.packages for grid in grids))
    vocabulary = Vocabulary(code, ApiStack(history, read_sides(history, before.packages, {}).before)) if code else None
    untouched = untouched_cases(profiles, vocabulary) - ignore.keys() if vocabulary else set()
    grids, set_aside = heeded_grids(grids, ignored_pairs, vocabulary), dict.fromkeys(untouched, "untouched") | ignore
    moves = Moves(history, before, to)
    is_unusable = moves.requirements.needs_another_python
    look_up = partial(check_upgrade, profiles, device=device, ignore=set_aside, grids=grids, is_unusable=is_unusable)
    modules = code.imported if code else ()

    asked = look_up(before, moves.with_releases(profiles))
    whole = moves.completed(asked, look_up, modules)
    imported = code.unguarded_imports if code else []
    read_before = ApiStack(history, as_read(history, stated_versions(whole.check.before)))
    finder = ConflictFinder(read_before, moves.requirements, imported, ignored_pairs)
    install = None
    if code is None and not isinstance(to, StatedEnvironment):
        heeded = [profile for profile in profiles if profile.case.id not in ignore]
        install = SetChooser(heeded, history, moves.requirements, finder, whole.check, to, device).choose()
    if held_back := moves.held_back(whole, install):
        asked = _with_held_back(asked, held_back, look_up)
        whole = moves.completed(asked, look_up, modules)

    new_hits = set(whole.check.names("newly_hit")) - set(asked.names("newly_hit"))
    forced_hits = [impact for impact in whole.check.upgrade.findings if impact.profile.case.id in new_hits]
    versions = stated_versions(whole.check.before), stated_versions(whole.check.after)
    pairs = list(finder.by_pair(as_read(history, versions[1]), whole.check.fits))
    in_grids = pair_findings(grids, *versions, guessed=set() if code else {move.package for move in whole.forced})
    check = whole.check if code else _less_prevented(asked, whole.check, install)
    remarks = (*check.remarks, *unknown_pairs(ignored_pairs, known), *moves.unread_remarks(whole.check))
    check = replace(check, remarks=remarks, requirements=moves.requirements)
    unchecked = [name for name in stated_versions(before) if asked.asked and not history.package(name).versions]
    examined = None
    if code:
        check, folded = _without(untouched, check)
        sides = read_sides(history, *versions, modules)
        examined = Examination(history, moves.requirements, finder, check, sides, code, device).result(folded)
    unknown = [name for name in whole.check.names("unknown") if name not in check.names("unknown")]
    kept = versions[0] if before.python == check.after.python else {}
    moved = [pin for pin in versions[1].items() if not same_release(kept.get(pin[0]), pin[1])]
    return ProjectCheck(
        cases=check,
        forced=whole.forced,
        forced_hits=forced_hits,
        unmet=whole.unmet,
        pairs=pairs,
        code=examined,
        grids=in_grids,
        install=install,
        held_back=held_back,
        unchecked=unchecked,
        forced_unknown=unknown,
        for_another_python=[" ".join(pin) for pin in moved if is_unusable(*pin)],
        unknown_versions=[name for name, text in versions[1].items() if name in known and not public_version(text)],
    )


def _less_prevented(asked: Check, whole: Check, install: VersionSet | None) -> Check:
    """A case that needs the old release of a package is not newly hit if that package has to move too.

    Where it moves to is a guess, so the versions to install must agree, and no old case is called fixed for it.
    """
    if install is None:
        return asked
    prevented = set(asked.names("newly_hit")).difference(whole.names("newly_hit"), install.newly_hit)
    findings = tuple(impact for impact in asked.upgrade.findings if impact.profile.case.id not in prevented)
    return replace(asked, upgrade=replace(asked.upgrade, findings=findings))


def _with_held_back(
    newest: Check, held_back: Sequence[HeldBack], look_up: Callable[[StatedEnvironment, Sequence[str]], Check]
) -> Check:
    held = {entry.package: entry.version for entry in held_back}
    targets = {name: newest.after.packages[name] for name in sorted(newest.asked or ())} | held
    check = look_up(newest.before, [f"{name}=={version}" for name, version in targets.items()])
    still_true = (remark for remark in newest.remarks if held.keys().isdisjoint(remark.split()))
    return replace(check, remarks=tuple(dict.fromkeys([*still_true, *check.remarks])))


def _without(untouched: Set[str], check: Check) -> tuple[Check, list[Impact]]:
    """They were looked up as if they were ignored."""
    ignored = tuple(entry for entry in check.upgrade.ignored if entry[0].profile.case.id not in untouched)
    folded = [impact for impact, _ in check.upgrade.ignored if impact.profile.case.id in untouched]
    return replace(check, upgrade=replace(check.upgrade, ignored=ignored), kept_still=()), folded
