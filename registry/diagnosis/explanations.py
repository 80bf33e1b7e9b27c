"""From the releases in which an error can happen to the changes that explain it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from repro.registry.api.changes import ApiChange, ChangeKind, moved_to
from repro.registry.api.package import PackageApi
from repro.registry.api.surface import Presence
from repro.registry.api.timelines import Timeline
from repro.registry.diagnosis.fits import Failing, Fit, Fits, failing_stretches
from repro.registry.diagnosis.situation import Situation
from repro.registry.model import Release
from repro.registry.verdict import State, avoiding


@dataclass(frozen=True)
class Blame:
    change: ApiChange
    sentence: str
    """What the release did, without a full stop."""
    too_new: bool
    """Whether the user's release is too old for what was asked of it. Otherwise the change is what broke it."""
    pin: str | None
    """The releases of the package that, by reading, do not give this error."""
    advice: Sequence[str] = ()
    certain: bool = True
    """False if it rests on a guess, or if another change explains the error as well."""

    @property
    def remarks(self) -> list[str]:
        """The advice, and what following it costs."""
        holds = self.pin and not self.too_new and any(f"hold {self.pin}" in line for line in self.advice)
        downgrade = f"That pin is a downgrade, to before {self.change.package} {self.change.at}."
        return [*self.advice, downgrade] if holds else list(self.advice)

    def hedged(self, unless: object = False) -> "Blame":
        """It then no longer tells the user that their release is too old."""
        if unless:
            return self
        advice = [re.sub(r"^Your .* is too old for it:", "If yours is older,", line) for line in self.advice]
        return replace(self, certain=False, advice=advice)


@dataclass(frozen=True)
class Suspect:
    """Something in a package that the error may be about."""

    package: PackageApi
    name: str
    words: str
    """What a sentence calls it."""
    fits: Fits
    timeline: Timeline = field(default_factory=dict)
    """Of the thing itself, where the error is that it is missing."""
    broke: str = ""
    mended: str = ""
    """Where it is not: what the release did that starts, and that stops, the error."""


def explain(suspect: Suspect, situation: Situation) -> list[Blame]:
    """The likeliest first. Without a stated version, that is the break that lasted longest, as most people met it."""
    package = suspect.package
    stretches = [found for found in failing_stretches(suspect.fits) if found.worked or found.works_again]
    if stated := situation.stated(package):
        had_some, stretches = bool(stretches), [found for found in stretches if set(stated) & set(found.versions)]
        version = situation.versions[package.name]
        if had_some and all(suspect.fits[v] is Fit.WORKS for v in stated) and package.covers(version):
            situation.notes.append(
                f"By reading, {package.name} {version} does not give this error for {suspect.words}. Check that the"
                " failing program runs in that environment, and that no file of yours hides the package."
            )
    elif len(stretches) > 1:
        plausible = situation.plausible(package)
        stretches = [found for found in stretches if plausible.intersection(found.versions)] or stretches
    stretches.sort(key=lambda found: (not found.worked, -package.days_between(found.versions[0], found.works_again)))
    blames = [blame for found in stretches for blame in _ends(suspect, found)]
    return blames if len(stretches) == 1 else [blame.hedged() for blame in blames]


def _ends(suspect: Suspect, failing: Failing) -> Iterator[Blame]:
    package, first = suspect.package, failing.versions[0]
    if failing.worked and (start := _start(suspect, failing.worked, first)):
        change, sentence = start
        # `**kwargs` takes a keyword for as long as it is there, but a name that is only hinted at may be gone.
        is_declared = suspect.fits[failing.worked] is Fit.WORKS or suspect.name.endswith(")")
        if is_declared and not package.refused_between(failing.worked, first):
            yield Blame(change, sentence, False, pin_for(package, suspect.fits, failing.worked))
        else:
            yield _at_the_latest(suspect, change, sentence)
    if at := failing.works_again:
        kind: ChangeKind = "changed" if suspect.mended else "added"
        verb = "brought back" if failing.worked else "added"
        change = ApiChange(package.name, suspect.name, kind, at, failing.versions[-1], suspect.mended)
        sentence = f"{package.name} {suspect.mended or f'{verb} {suspect.words}'} in {at}"
        # Compiled code often has a name before its stub does.
        is_by_stub = at in suspect.timeline and "stub" in suspect.timeline[at].flags
        sentence += ", according to its stubs" if is_by_stub else ""
        unread = package.refused_between(change.before, at)
        sentence += " at the latest" if unread else ""
        yield Blame(change, sentence, True, pin_for(package, suspect.fits, at), certain=not (is_by_stub or unread))


def _at_the_latest(suspect: Suspect, change: ApiChange, sentence: str) -> Blame:
    earlier = list(takewhile(lambda version: version != change.at, suspect.fits))
    declaring = [version for version in earlier if suspect.fits[version] is Fit.WORKS]
    before = declaring[-1] if declaring else change.before
    firm = {v: Fit.UNKNOWN if declaring and fit is Fit.PERHAPS else fit for v, fit in suspect.fits.items()}
    pin = pin_for(suspect.package, firm, before)
    return Blame(replace(change, before=before), f"{sentence} at the latest", False, pin, certain=False)


def _start(suspect: Suspect, worked: str, at: str) -> tuple[ApiChange, str] | None:
    package = suspect.package
    if suspect.broke:
        change = ApiChange(package.name, suspect.name, "changed", at, worked, suspect.broke)
        return change, f"{package.name} {suspect.broke} in {at}"
    old, new = suspect.timeline[worked], suspect.timeline[at]
    if new.presence is Presence.ABSENT:
        moved = moved_to(package, old, worked, at, suspect.name)
        change = ApiChange(package.name, suspect.name, "removed", at, worked, moved_to=moved)
        return change, f"{package.name} removed {suspect.words} in {at}"
    # A hook or compiled code may have gone on serving it. Where it is a member, the error shows that nothing set it.
    if "hook" in new.flags or "compiled" in new.flags or not (old.key and old.key.is_member):
        return None
    change = ApiChange(package.name, suspect.name, "changed", at, worked, "no longer declared")
    return change, f"{package.name} stopped declaring {suspect.words} in {at}"


def pin_for(package: PackageApi, fits: Fits, around: str) -> str | None:
    """The releases next to `around` that work, as far as they reach."""
    versions = list(fits)
    beyond = next((v for v in versions[versions.index(around) :] if not fits[v].may_work), None)
    reach = versions[: versions.index(beyond)] if beyond else versions
    if beyond and reach:  # A release that could not be read may have the change already.
        versions = [*reach, *package.refused_between(reach[-1], beyond), *versions[len(reach) :]]
    states = {version: State.PASS if version in reach and fits[version].may_work else State.BUG for version in versions}
    releases = [Release(version=version, yanked=package.releases[version].yanked) for version in versions]
    pin = avoiding(package.name, releases, states)
    return pin.requirement if pin else None


def one_of(accounts: Iterable[list[Blame]]) -> list[Blame]:
    """The account on which all candidates that have one agree. A wrong culprit is worse than none."""
    given = [blames for blames in accounts if blames]
    return given[0] if len({(blames[0].change.package, blames[0].change.at) for blames in given}) == 1 else []
