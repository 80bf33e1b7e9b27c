"""`repro check` with the API history: the moves that an upgrade forces, its conflicts, and the lines that it breaks."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from repro.registry.api.library import ApiHistory
from repro.registry.api.stack import ApiStack
from repro.registry.breakage.conflicts import ConflictFinder, PairConflicts
from repro.registry.breakage.requirements import ForcedMove, Unmet
from repro.registry.breakage.sides import read_sides
from repro.registry.breakage.touching import untouched_cases
from repro.registry.checking.check import Check, check_upgrade, stated_versions
from repro.registry.checking.examination import CodeCheck, Examination
from repro.registry.checking.ignore import read_excluded
from repro.registry.checking.installable import SetChooser, VersionSet
from repro.registry.checking.moves import Moves
from repro.registry.checking.standing import Impact
from repro.registry.checking.working_pairs import PairFinding, heeded_grids, pair_findings, unknown_pairs
from repro.registry.code import ProjectCode, read_code
from repro.registry.code.files import patterns_in
from repro.registry.grids import Grid
from repro.registry.history import Profile
from repro.registry.model import Device
from repro.registry.stated import StatedEnvironment


@dataclass(frozen=True)
class ProjectCheck:
    cases: Check
    """With `code` it includes the forced moves, and without it does not."""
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

    @property
    def breaks(self) -> bool:
        """Whether something new and certain fails the gate."""
        has_conflict = any(pair.conflicts[0].breaks for pair in self.pairs)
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
    old = ApiStack(history, read_sides(history, before.packages, {}).before)
    untouched = untouched_cases(profiles, code, old) - ignore.keys() if code else set()
    grids, set_aside = heeded_grids(grids, ignored_pairs, code, old), dict.fromkeys(untouched, "untouched") | ignore
    moves = Moves(history, before, to)
    is_unusable = moves.requirements.needs_another_python
    look_up = partial(check_upgrade, profiles, device=device, ignore=set_aside, grids=grids, is_unusable=is_unusable)

    asked = look_up(before, moves.with_releases(profiles))
    remarks = (*asked.remarks, *unknown_pairs(ignored_pairs, known))
    asked = replace(asked, remarks=remarks, requirements=moves.requirements)
    whole = moves.completed(asked, look_up, code.imported if code else ())
    new_hits = set(whole.check.names("newly_hit")) - set(asked.names("newly_hit"))
    forced_hits = [impact for impact in whole.check.upgrade.findings if impact.profile.case.id in new_hits]

    versions = stated_versions(whole.check.before), stated_versions(whole.check.after)
    sides = read_sides(history, *versions, code.imported if code else ())
    imported = [claim.name for claim in code.claims if claim.is_import and code.uses_of(claim)] if code else []
    finder = ConflictFinder(ApiStack(history, sides.before), moves.requirements, imported, ignored_pairs)
    pairs = list(finder.by_pair(sides.as_stated, whole.check.fits))
    in_grids = pair_findings(grids, *versions, guessed=set() if code else {move.package for move in whole.forced})
    if code is None:
        install = None
        if not isinstance(to, StatedEnvironment):
            heeded = [profile for profile in profiles if profile.case.id not in ignore]
            install = SetChooser(heeded, history, moves.requirements, finder, whole.check, to, device).choose()
        return ProjectCheck(asked, whole.forced, forced_hits, whole.unmet, pairs, None, in_grids, install)
    check, folded = _without(untouched, whole.check)
    examined = Examination(history, moves.requirements, finder, check, sides, code, device)
    return ProjectCheck(check, whole.forced, forced_hits, whole.unmet, pairs, examined.result(folded), in_grids)


def _without(untouched: Set[str], check: Check) -> tuple[Check, list[Impact]]:
    """They were looked up as if they were ignored."""
    ignored = tuple(entry for entry in check.upgrade.ignored if entry[0].profile.case.id not in untouched)
    folded = [impact for impact, _ in check.upgrade.ignored if impact.profile.case.id in untouched]
    return replace(check, upgrade=replace(check.upgrade, ignored=ignored), kept_still=()), folded
