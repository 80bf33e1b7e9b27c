"""A few words that name something which a release removed. It is the last resort, and always a guess."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from repro.registry.api.library import ApiHistory
from repro.registry.api.names import classes_with_field, name_history
from repro.registry.api.timelines import name_timeline
from repro.registry.diagnosis.calls import misfit_call
from repro.registry.diagnosis.classes import definitions_named
from repro.registry.diagnosis.complaints import Complaint, complaints_in, last_raised
from repro.registry.diagnosis.explanations import Blame
from repro.registry.diagnosis.missing import missing_name
from repro.registry.diagnosis.situation import Situation
from repro.registry.errors import InputError
from repro.registry.util.pasted import tidied

_MOST_WORDS, _MOST_NAMES, _MOST_GUESSES = 12, 2, 3
_WORD = re.compile(r"\w+(?:\.\w+)*", re.ASCII)
_IDENTIFIER = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]\.[A-Za-z]")
_FROM = re.compile(r"\bfrom '?(\w+(?:\.\w+)*)", re.ASCII)


def pointers(text: str, release: tuple[str, str] | None, history: ApiHistory) -> Iterator[str]:
    """For a text that is no more than a dotted name, or than the `release` of a package."""
    name = text.strip()
    if release and release[0] and (read := history.package(release[0]).versions):
        if not any(f"{version}.".startswith(f"{release[1].partition('+')[0]}.") for version in read):
            yield f"No release {release[1]} of {release[0]} is known. Those that were read are {read[0]} to {read[-1]}."
    elif "." in name and _WORD.fullmatch(name) and history.providing(name):
        with suppress(InputError):  # No release has it.
            if found := name_history(history, name):
                yield f"`repro api {found.name}` gives the history of that name."


def guessed_from_names(text: str, history: ApiHistory, versions: Mapping[str, str]) -> list[Blame]:
    """`text` is without the lines that state versions. An error in full has been answered, and gets no guess."""
    text = tidied(text)
    words = _WORD.findall(text)
    if len(words) > _MOST_WORDS or last_raised(text).exception not in ("", "ImportError") or complaints_in(text):
        return []
    is_import = "import" in text.lower()
    source = found[1] if is_import and (found := _FROM.search(text)) else ""
    names = [word for word in dict.fromkeys(words) if _IDENTIFIER.search(word) and word not in (source, "ImportError")]
    named = {package.name for word in words if "." not in word and (package := history.providing(word))}
    situation = Situation(history, versions, text=text)
    guesses: dict[tuple[str, str], Blame] = {}
    for name in [name for name in names if "." in name or not history.providing(name)][:_MOST_NAMES]:
        for blame in _accounts(name, source, is_import, situation):
            # Every name was added once, which says nothing unless an import failed.
            if (is_import or not blame.too_new) and (not named or blame.change.package in named):
                guesses.setdefault((blame.change.package, blame.change.at), blame.hedged())
    ranked = sorted(guesses.values(), key=lambda blame: blame.too_new)
    return ranked if len(ranked) <= _MOST_GUESSES else []


def _places(leaf: str, situation: Situation) -> list[str]:
    """A name that some package has offered at its top is most likely imported from there."""
    found = [item for kind in ("class", "function") for item in definitions_named(situation, leaf, kind)]
    tops = ((item.package, f"{item.name.partition('.')[0]}.{leaf}") for item in found)
    history = situation.history
    offered = [top for package, top in tops if any(step.key for step in name_timeline(history, package, top).values())]
    return offered or [item.name for item in found]


def _accounts(name: str, source: str, is_import: bool, situation: Situation) -> Iterator[Blame]:
    places = [f"{source}.{name}".lstrip(".")] if source or "." in name else _places(name, situation)
    for place in places:
        owner, _, leaf = place.rpartition(".")
        yield from missing_name(Complaint("import", leaf, owner), situation)
    for holder in () if places or is_import else classes_with_field(situation.history, name):
        yield from misfit_call(Complaint("keyword", name, f"{holder}.__init__"), situation)
