"""Putting it together: the complaints in a text, each in its own traceback."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from repro.registry.api.library import ApiHistory, likely_package
from repro.registry.diagnosis.calls import misfit_call
from repro.registry.diagnosis.complaints import Complaint, Subject, complaints_in, is_raised, last_raised
from repro.registry.diagnosis.explanations import Blame
from repro.registry.diagnosis.frames import frames_before
from repro.registry.diagnosis.missing import missing_attribute, missing_entry, missing_name, taken_model_type
from repro.registry.diagnosis.raised import new_message
from repro.registry.diagnosis.situation import Situation
from repro.registry.errors import InputError
from repro.registry.stated import StatedEnvironment, parse_environment
from repro.registry.util.pasted import tidied

_EXPLAINERS: Mapping[Subject, Callable[[Complaint, Situation], list[Blame]]] = {
    "import": missing_name,
    "module": missing_name,
    "attribute": missing_attribute,
    "command": missing_entry,
    "extra": missing_entry,
    "model type": missing_entry,
    "key": missing_entry,
    "own model type": taken_model_type,
    "keyword": misfit_call,
    "count": misfit_call,
    "required": misfit_call,
}
PYTHON_IN_PATH = re.compile(r"(?i)python3\.?(\d{1,2})[/\\]+(?:lib[/\\]+)?(?:site|dist)-packages")


@dataclass(frozen=True)
class Uncovered:
    """A package that the error is about, or a release of it, that has not been read."""

    package: str
    version: str | None = None
    installed: bool = False
    """Whether the text shows that it is a package at all, and not the user's own module."""


@dataclass(frozen=True)
class ErrorCauses:
    blames: Sequence[Blame]
    """Best first."""
    notes: Sequence[str]
    unread: Sequence[Uncovered]
    versions: Mapping[str, str] = field(default_factory=dict)
    """The user's own, as far as the text or the environment states them."""


def diagnose(text: str, history: ApiHistory, environment: StatedEnvironment | None = None) -> ErrorCauses:
    """The versions in `environment` come before any that the text states."""
    pasted = _stated_in(text)
    versions = {**(pasted.packages if pasted else {}), **(environment.packages if environment else {})}
    text = tidied(text)
    in_paths = {f"3.{minor}" for minor in PYTHON_IN_PATH.findall(text)}
    python = in_paths.pop() if len(in_paths) == 1 else next((e.python for e in (environment, pasted) if e), None)
    situation = Situation(history, versions, python, text)
    complaints, raised = complaints_in(text), last_raised(text)

    blames: list[Blame] = []
    for complaint in complaints:
        here = replace(situation, frames=frames_before(text, complaint.position, history))
        found = _EXPLAINERS[complaint.subject](complaint, here)
        between = text[complaint.position : raised.position]
        if not _is_unrelated(between):
            # An error that was caught is not what stopped the program, unless the last one repeats it.
            was_caught = "During handling" in between and complaint.name not in raised.message
            blames += [blame.hedged(unless=not was_caught) for blame in found]
        elif is_raised(text, complaint.position):
            blames += [blame.hedged() for blame in found]
    # A message that words a missing name is about that name, whichever release first used the words.
    if not any(complaint.position >= raised.position and complaint.subject != "key" for complaint in complaints):
        found = new_message(raised, replace(situation, frames=frames_before(text, raised.position, history)))
        blames = [*blames, *found] if any(blame.certain for blame in blames) else [*found, *blames]
    distinct = {(blame.change.package, blame.change.name, blame.change.at): blame for blame in reversed(blames)}
    unread = list(filter(None, (_unread(complaint, text, situation) for complaint in complaints)))
    ordered = [blame for blame in blames if blame is distinct[blame.change.package, blame.change.name, blame.change.at]]
    return ErrorCauses(ordered, list(dict.fromkeys(situation.notes)), list(dict.fromkeys(unread)), versions)


def _is_unrelated(between: str) -> bool:
    """Whether a later error follows that is not chained to this one."""
    return "\n" in between and "above exception" not in between


def _stated_in(text: str) -> StatedEnvironment | None:
    # A message that advises a version does not say that it is installed.
    lines = [line for line in text.split("\n") if not re.search(r"(?i)error:|pip3? install", line)]
    try:
        return parse_environment("\n".join(lines))
    except InputError:
        return None


def _unread(complaint: Complaint, text: str, situation: Situation) -> Uncovered | None:
    is_module = complaint.subject == "attribute" and text[complaint.position :].lower().startswith("module")
    if not (is_module or complaint.subject == "import" or (complaint.subject == "module" and "." in complaint.name)):
        return None
    top = (complaint.owner or complaint.name).partition(".")[0]
    if package := situation.history.providing(top):
        version = situation.versions.get(package.name)
        if package.is_unfinished:
            return Uncovered(package.name, installed=True)
        return Uncovered(package.name, version, True) if version and not package.spans(version) else None
    if (name := likely_package(top)) is None or situation.history.package(name).releases:
        return None
    in_path = re.search(rf"(?:site|dist)-packages[/\\]+{re.escape(top)}\b", text)
    return Uncovered(name, installed=bool(in_path) or name in situation.versions)
