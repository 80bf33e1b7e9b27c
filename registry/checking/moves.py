"""From the upgrade that was asked for to all that an installer would move."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from repro.registry.api.library import ApiHistory
from repro.registry.breakage.requirements import DeclaredRequirements, ForcedMove, Unmet
from repro.registry.checking.check import Check, stated_versions
from repro.registry.checking.upgrade import known_releases
from repro.registry.checking.version_set import HeldBack, VersionSet
from repro.registry.history import Profile
from repro.registry.stated import StatedEnvironment
from repro.registry.util import exact_version, parse_requirement
from repro.registry.util.names import public_version

Destination = StatedEnvironment | Sequence[str]


@dataclass(frozen=True)
class WholeUpgrade:
    check: Check
    forced: Sequence[ForcedMove]
    unmet: Sequence[Unmet]


class Moves:
    def __init__(self, history: ApiHistory, before: StatedEnvironment, to: Destination) -> None:
        self._history, self._to = history, to
        named = to.packages if isinstance(to, StatedEnvironment) else (parse_requirement(text).name for text in to)
        listed = {*before.packages, *named, *(package.name for package in history.packages())}
        python = (to if isinstance(to, StatedEnvironment) else before).python
        self.requirements = DeclaredRequirements(history, before.packages, listed, python)

    def with_releases(self, profiles: Sequence[Profile]) -> Destination:
        """The history knows the releases of packages that no case is about, and the Pythons that each supports."""

        def exact(text: str) -> str:
            wanted = parse_requirement(text)
            if wanted.url or exact_version(wanted):
                return text
            if releases := known_releases(profiles, wanted.name):
                is_dropped = partial(self.requirements.needs_another_python, wanted.name)
                wanted.specifier &= ",".join(f"!={found.version}" for found in releases if is_dropped(found.version))
                is_met = any(not release.yanked and release.version in wanted.specifier for release in releases)
                return str(wanted) if is_met else text
            return f"{wanted.name}=={newest}" if (newest := self.requirements.newest(wanted)) else text

        return self._to if isinstance(self._to, StatedEnvironment) else list(map(exact, self._to))

    def held_back(self, whole: WholeUpgrade, install: VersionSet | None) -> list[HeldBack]:
        """Where the newest releases cannot be installed together, the open targets that `install` takes less far."""
        newest, forced = whole.check.after.packages, {move.package for move in whole.forced if not move.after}
        is_installable = all(unmet.requirement.name in forced for unmet in self.requirements.unmet(newest))
        if is_installable or install is None or isinstance(self._to, StatedEnvironment):
            return []
        open_targets = {target.name for target in map(parse_requirement, self._to) if not exact_version(target)}
        return [
            HeldBack(choice.package, newest[choice.package], choice.version, choice.because)
            for choice in install.chosen
            if choice.package in open_targets and choice.version and choice.because
        ]

    def unread_remarks(self, check: Check) -> Iterator[str]:
        """For the new versions that the history lacks, of packages that it has."""
        for name, version in check.after.packages.items() if check.upgrade.moves else ():
            package = self._history.package(name)
            if package.versions and public_version(version) and not package.covers(version):
                stand_in = self.requirements.stand_in(name, version)
                instead = f" Those of {stand_in} stand in for its requirements." if stand_in else ""
                yield f"The requirements and imports of {name} {version} were not read.{instead}"

    def completed(
        self, asked: Check, look_up: Callable[[StatedEnvironment, StatedEnvironment], Check], imported: Iterable[str]
    ) -> WholeUpgrade:
        """Of the packages that neither side lists, it adds those that provide the `imported` modules and must move."""
        requirements, before, after = self.requirements, asked.before, asked.after
        held = asked.asked or after.packages.keys()
        listed = stated_versions(before).keys() | stated_versions(after).keys()
        unlisted = sorted({package.name for package in map(self._history.providing, imported) if package} - listed)
        implied = {name: old for name in unlisted if (old := requirements.implied(before.packages, name))}
        versions = {**after.packages, **implied}
        forced, unmet = requirements.settle(versions, held, lambda package: requirements.installable(package)[::-1])
        if not (moved := {move.package: move.after for move in forced if move.after}):
            return WholeUpgrade(asked, forced, unmet)
        assumed = {name: old for name, old in implied.items() if name in moved}
        before = replace(before, packages={**before.packages, **assumed})
        after = replace(after, packages={**after.packages, **moved})
        remarks = [f"{before.origin} does not list {name}, so {old} is assumed." for name, old in assumed.items()]
        upgrade = look_up(before, after).upgrade
        check = replace(asked, before=before, after=after, upgrade=upgrade, remarks=(*asked.remarks, *remarks))
        return WholeUpgrade(check, forced, unmet)
