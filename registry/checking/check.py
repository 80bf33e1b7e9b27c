"""The answer of `repro check`: what was looked up, corrected by whatever was run in the user's own environments."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.breakage.sides import Versions
from repro.registry.checking.advice import Advice
from repro.registry.checking.standing import Effect, packages_of
from repro.registry.checking.unread import unread_lines
from repro.registry.checking.upgrade import Upgrade, assess_upgrade, upgraded
from repro.registry.grids import Grid
from repro.registry.grids.pairs import newly_failing
from repro.registry.history import Profile
from repro.registry.model import Device
from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util import did_you_mean, parse_requirement
from repro.registry.verdict import Outcome, Verdict


@dataclass(frozen=True)
class Verified:
    name: str
    title: str
    own_script: bool
    before: Verdict
    after: Verdict
    decided: bool
    change: Effect | None
    """None for a decided one that passes on both sides, and for a case that could not be verified."""

    @property
    def newly_fails_another_way(self) -> bool:
        return self.before.outcome.decisive and self.after.outcome is Outcome.OTHER_ERROR


@dataclass(frozen=True)
class Check:
    upgrade: Upgrade
    before: StatedEnvironment
    after: StatedEnvironment
    asked: frozenset[str] | None
    """The packages that were asked to move. None where `after` was stated whole."""
    verified: tuple[Verified, ...] = ()
    remarks: tuple[str, ...] = ()
    failed_to_verify: bool = False
    """An environment could not be built, or one of the user's scripts could not tell."""
    kept_still: tuple[str, ...] = ()
    """Packages that have cases, and that `after` leaves alone only because nobody asked to move them."""
    unread: tuple[LeftOut, ...] = ()
    """Lines that could not be read, and may hide a move that some case concerns."""
    grids: Sequence[Grid] = ()
    """Those inside whose working regions advice has to stay."""
    requirements: DeclaredRequirements | None = field(default=None, compare=False)

    def moved_with(self, package: str, version: str | None) -> list[str]:
        """The other stated packages that could not stay beside that release."""
        requirements = self.requirements
        return requirements.moved_with(self.after.packages, package, version) if requirements and version else []

    def fits(self, versions: Versions) -> bool:
        """Whether no pair newly fails with those versions in place of the new ones."""
        return not newly_failing(self.grids, stated_versions(self.before), {**stated_versions(self.after), **versions})

    def names(self, change: Effect) -> list[str]:
        changes: dict[str, Effect | None] = {impact.profile.case.id: impact.change for impact in self.upgrade.findings}
        changes |= {ran.name: ran.change for ran in self.verified if ran.decided or ran.own_script}
        for ran in self.verified:
            # That says nothing of the bug, so a looked-up hit stands, but a looked-up pass is not borne out.
            if not ran.decided and ran.newly_fails_another_way and changes.get(ran.name) in (None, "fixed"):
                changes[ran.name] = "unknown"
        return [name for name, found in changes.items() if found == change]

    @property
    def unknown_before(self) -> list[str]:
        """Those of the newly hit that the old environment may have too, since no result covers it."""
        clear = {impact.profile.case.id for impact in self.upgrade.findings if impact.before.clear}
        clear |= {ran.name for ran in self.verified if ran.before.outcome is Outcome.PASS}
        return [name for name in self.names("newly_hit") if name not in clear]

    def advice(self) -> Iterator[Advice]:
        hits = [impact for impact in self.upgrade.findings if impact.after.hit]
        hits = [impact for impact in hits if impact.profile.case.id in self.names(impact.change)]
        for move in self.upgrade.moves:
            effects = {impact.change for impact in hits if impact.profile.case.package == move.package}
            if effects and move.after:
                clear, nothing_new = move.hits_none, move.hits_nothing_new
                differs = nothing_new and nothing_new.version != (clear and clear.version)
                yield Advice(move.package, clear, nothing_new if "newly_hit" in effects and differs else None)


def check_upgrade(
    profiles: Sequence[Profile],
    before: StatedEnvironment,
    to: StatedEnvironment | Sequence[str],
    device: Device = "cpu",
    ignore: Mapping[str, str] | None = None,
    grids: Sequence[Grid] = (),
    is_unusable: Callable[[str, str], bool] = lambda package, version: False,
) -> Check:
    """`to` is a whole environment, or requirements to apply to `before`. No release that `is_unusable` is advised."""

    def assess(after: StatedEnvironment) -> Upgrade:
        old, new = stated_versions(before), stated_versions(after)

        def fits(tried: Versions) -> bool:
            advised = tried.items() - new.items()
            return not any(is_unusable(*pin) for pin in advised) and not newly_failing(grids, old, tried)

        return assess_upgrade(profiles, old, new, device, ignore, after.python, fits)

    remarks = []
    if isinstance(to, StatedEnvironment):
        after, asked, upgrade = to, None, assess(to)
    else:
        asked = frozenset(parse_requirement(text).name for text in to)
        left_out = tuple(line for line in before.left_out if line.package not in asked)
        after = replace(before, packages=upgraded(profiles, before.packages, to), left_out=left_out, interpreter=None)
        upgrade = assess(after)
        # A release that is merely listed, perhaps by an import, must not hide what the newest measured one hits.
        measured = replace(after, packages=upgraded(profiles, before.packages, to, with_results=True))
        if measured != after and _newly_hit(earlier := assess(measured)) - _newly_hit(upgrade):
            remarks += [
                f"No result covers {name} {after.packages[name]}, so this is the answer for {version}."
                for name, version in measured.packages.items()
                if version != after.packages[name]
            ]
            after, upgrade = measured, earlier

    relevant = {name for profile in profiles for name in packages_of(profile)}
    unread = unread_lines(before, after, relevant, asked or frozenset())
    remarks += [
        f"Left out of {environment.origin}: {line}."
        for environment in (before, after)
        for line in environment.left_out
        if line in unread or (line.doubtful and (line.unread or line.package is None or line.package in relevant))
    ]
    for name in sorted((asked or frozenset()) - stated_versions(before).keys()):
        remarks.append(f"{before.origin} does not have {name}. {did_you_mean(name, relevant - {name}) or ''}".strip())
    ids = [profile.case.id for profile in profiles]
    for name in sorted((ignore or {}).keys() - set(ids)):
        remarks.append(f"There is no case {name} to ignore. {did_you_mean(name, ids) or ''}".strip())
    with_cases = {profile.case.package for profile in profiles} & after.packages.keys()
    kept_still = tuple(sorted(with_cases - asked)) if asked else ()
    said = tuple(dict.fromkeys(remarks))
    return Check(upgrade, before, after, asked, remarks=said, kept_still=kept_still, unread=unread, grids=grids)


def _newly_hit(upgrade: Upgrade) -> set[str]:
    return {impact.profile.case.id for impact in upgrade.findings if impact.change == "newly_hit"}


def stated_versions(environment: StatedEnvironment) -> Versions:
    """A package without a version keeps its lines in place of one, so that a change of any of them is still a move."""
    lines = defaultdict(set)
    for line in environment.uncertain:
        if line.package:
            lines[line.package].add(line.text)
    return {name: f"({', '.join(sorted(texts))})" for name, texts in lines.items()} | dict(environment.packages)
