"""Messages that a release began to raise."""

import re
from collections.abc import Mapping, Sequence

from repro.registry.api.changes import ApiChange
from repro.registry.api.facts import Fact, Key
from repro.registry.api.fingerprints import PastedMessage
from repro.registry.api.package import PackageApi
from repro.registry.diagnosis.complaints import RaisedText
from repro.registry.diagnosis.explanations import Blame, pin_for
from repro.registry.diagnosis.fits import Fit, failing_stretches
from repro.registry.diagnosis.situation import Situation
from repro.registry.util import span

_LEAST_SHARE = 0.4
_DAYS_BEHIND, _DAYS_BEHIND_IF_UNSTATED = 365, 3 * 365
OF_A_CHANGE = re.compile(
    r"(?i)no longer|any ?more|deprecat|remov|renam|replaced|upgrad|downgrad|version|\bnow\b|\bas of\b|\bsince\b|legacy"
)
_COMPILED_OPERATORS = "_C"
Timelines = Mapping[Key, Mapping[str, Fact]]


def new_message(raised: RaisedText, situation: Situation) -> list[Blame]:
    pasted = PastedMessage(raised.message)
    packages = [
        package for package in situation.history.packages() if not situation.frames or situation.ends_in(package)
    ]
    similar = {package: package.timelines_on("messages", pasted.shares_text) for package in packages}
    matching = {package: found for package in packages if (found := _matching(similar[package], pasted, raised))}
    if len(matching) != 1:
        return []
    [(package, same)] = matching.items()
    if _may_be_compiled(package, same, situation):
        return []
    raising = {version for timeline in same.values() for version in timeline}
    fits = {version: Fit.FAILS if version in raising else Fit.WORKS for version in package.versions}
    stated = situation.stated(package)
    stretches = [found for found in failing_stretches(fits) if not stated or set(stated) & set(found.versions)]
    if not stretches or len(raising) == len(package.versions):
        return []
    failing, at = stretches[-1], stretches[-1].versions[0]
    places = [key for key, timeline in same.items() if at in timeline]
    tells_of_change = OF_A_CHANGE.search(raised.message) is not None
    is_old_check = not tells_of_change and _is_long_standing(package, at, stated)
    if (
        not failing.worked
        or is_old_check
        or not _is_new_behaviour(package, places, same, similar[package], pasted, failing.worked, at)
    ):
        situation.notes.append(
            f"{package.name} {span(failing.versions)} can raise this message,"
            " but reading shows no change that causes it."
        )
        return []
    name = places[0].owner.replace(":", ".")
    change = ApiChange(package.name, name, "message", at, failing.worked)
    pin = pin_for(package, fits, failing.worked)
    # Most new messages only check for a mistake that was one before, and an older release would not mend that.
    advice = [
        f"Do what the message says{', or' if tells_of_change else '. If the same code worked before,'} hold {pin}."
    ]
    if failing.works_again:
        advice.append(f"{package.name} {failing.works_again} no longer raises it in these words.")
    blame = Blame(change, f"{package.name} began to raise this message in {at}", False, pin, advice)
    return [blame.hedged(unless=len(stretches) == 1 and tells_of_change)]


def _is_long_standing(package: PackageApi, at: str, stated: Sequence[str]) -> bool:
    """Whether hardly anyone can be coming from a release before that one."""
    if stated:
        return package.days_between(at, stated[0]) > _DAYS_BEHIND
    return package.days_between(at, None) > _DAYS_BEHIND_IF_UNSTATED


def _matching(similar: Timelines, pasted: PastedMessage, raised: RaisedText) -> Timelines:
    def is_same_type(fact: Fact) -> bool:
        names = {raised.exception.lower(), fact.text.lower()}
        return not raised.exception or len(names) == 1 or names <= {"oserror", "environmenterror", "ioerror"}

    return {
        key: timeline
        for key, timeline in similar.items()
        if pasted.matches(key.leaf)
        and pasted.share_explained(key.leaf) >= _LEAST_SHARE
        and any(map(is_same_type, timeline.values()))
    }


def _may_be_compiled(package: PackageApi, same: Timelines, situation: Situation) -> bool:
    """torch's private modules copy the messages of its compiled operators, which are older and are what people meet."""
    last_module = situation.last_frame and situation.last_frame.module
    is_private = all("._" in key.module and key.module != last_module for key in same)
    return is_private and any(key.is_module for key in package.keys(_COMPILED_OPERATORS))


def _is_new_behaviour(
    package: PackageApi,
    places: list[Key],
    same: Timelines,
    similar: Timelines,
    pasted: PastedMessage,
    before: str,
    at: str,
) -> bool:
    """Not if the release only reworded a failure, or if the message came with the feature that it guards."""
    if any(
        before in timeline and at not in timeline and pasted.chunks_shared(key.leaf) > 1
        for key, timeline in similar.items()
    ):
        return False
    for key, timeline in package.messages_of(key.owner for key in places[:20]).items():
        replaced = {same[place][at].text for place in places if place.owner == key.owner}
        if before in timeline and at not in timeline and timeline[before].text in replaced:
            return False
    return any("rewraps" not in same[key][at].flags and _was_there(package, key, before) for key in places)


def _was_there(package: PackageApi, message: Key, before: str) -> bool:
    """A new function in an old module is usually a new check on an old path. A new method is usually a feature."""
    place = Key("", message.owner).holder
    if not place.is_module and not place.is_member:
        place = place.holder
    return before in package.timeline(place) and not place.leaf.startswith("__getattr")
