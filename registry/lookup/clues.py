"""What a case can be recognised by."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

from repro.registry.api.library import likely_package
from repro.registry.case import Case
from repro.registry.history import Histories, Readings, Series
from repro.registry.lookup.patterns import Pattern, portable
from repro.registry.lookup.terms import humps_of, terms_of, words_of
from repro.registry.model import Device, Raised, Symptom, errors_of
from repro.registry.util import parse_requirement
from repro.registry.verdict import Outcome, Reading

_MESSAGES_KEPT = 12
# Nearly every traceback through a model has these, so they place nothing.
_EVERYWHERE = {
    *("<module>", "main", "forward", "__call__", "__init__", "__getattr__", "__getattribute__"),
    *("_call_impl", "_wrapped_call_impl", "wrapper", "inner", "decorate_context"),
}


@dataclass(frozen=True)
class Sign:
    """A symptom, as it would show in pasted text."""

    types: tuple[str, ...]
    """The exception's class and the subclasses it was seen as, or a signal. Empty if any failure will do."""
    pattern: Pattern | None


@dataclass(frozen=True)
class Clues:
    id: str
    module: str
    """The package, as a path in a traceback spells it."""
    signs: tuple[Sign, ...]
    messages: tuple[str, ...]
    """The errors that were measured."""
    functions: tuple[str, ...]
    """The package's functions that the measured tracebacks pass through."""
    importers: tuple[str, ...]
    """The modules in which the measured errors arose, of the other packages that the case applies to."""
    phrase: str
    """The title's words, in order."""
    title: tuple[str, ...]
    names: tuple[str, ...]
    """The terms of the id, of the package, and of the parts of the title's class names."""
    body: tuple[str, ...]
    words: tuple[str, ...]
    """Of all three, as they are spelt."""
    headline: tuple[str, ...]


def clues_of(histories: Histories) -> Clues:
    measured = (reading for history in histories.values() for reading in history.measured.values())
    return _clues(histories[None, "cpu"].case, measured)


def clues_in(case: Case, readings: Readings) -> Clues:
    """The same as `clues_of`, without building the histories."""
    questions = map(case.question, (None, *case.variants))
    asked = (Series.asking(question, device) for question in questions for device in get_args(Device))
    return _clues(case, (reading for series in asked for reading in readings.measured(series).values()))


def _clues(case: Case, measured: Iterable[Reading]) -> Clues:
    table = case.table
    shown = [reading for reading in measured if reading.outcome is Outcome.BUG]
    raised = [exception for reading in shown for exception in errors_of(reading.attempts[0].evidence)]
    messages = sorted({" ".join(reading.verdict.detail.split()) for reading in shown})[:_MESSAGES_KEPT]

    module = case.package.replace("-", "_")
    frames = [frame for error in raised for frame in error.frames if frame.module != "__main__"]
    # Unrelated code ends in the same functions of torch. A package's import name may differ from its own, though.
    own = [frame for frame in frames if frame.module.partition(".")[0] == module]
    functions = {frame.function for frame in own or frames}

    prose = [table.cause, case.docstring, *(variant.description for variant in case.variants.values()), *messages]
    prose += map(_in_words, table.symptoms)
    prose += [way.code for way in table.workarounds.values()]
    names, body = f"{case.id} {case.package}", " ".join([*prose, *sorted(case.recipe().names)])
    return Clues(
        id=case.id,
        module=module,
        signs=signs_of(table.symptoms, lambda name: {error.types[0] for error in raised if name in error.types}),
        messages=tuple(messages),
        functions=tuple(sorted(functions - _EVERYWHERE)),
        importers=_importers(case, raised),
        phrase=" ".join(words_of(table.title)),
        title=_distinct(table.title),
        names=_distinct(f"{names} {' '.join(humps_of(table.title))}"),
        body=_distinct(" ".join([body, *humps_of(body)])),
        words=tuple(sorted(set(words_of(f"{table.title} {names} {body}")))),
        headline=headline_of(case),
    )


def _importers(case: Case, raised: Iterable[Raised]) -> tuple[str, ...]:
    others = {parse_requirement(condition).name for condition in case.table.applies_to_others}
    found = set()
    for error in raised if others else ():
        tops = (frame.module.partition(".")[0] for frame in reversed(error.frames))
        last = next(filter(likely_package, tops), "")
        # cv2 is opencv-python, and also opencv-python-headless.
        if last and any(f"{other}-".startswith(f"{likely_package(last)}-") for other in others):
            found.add(last)
    return tuple(sorted(found))


def headline_of(case: Case) -> tuple[str, ...]:
    """The words of its title and its symptoms."""
    return tuple(sorted(set(words_of(" ".join([case.table.title, *map(_in_words, case.table.symptoms)])))))


def _in_words(symptom: Symptom) -> str:
    return f"{symptom.raises or ''} {symptom.match or symptom.prints or ''}"


def signs_of(symptoms: Sequence[Symptom], seen_as: Callable[[str], set[str]]) -> tuple[Sign, ...]:
    """`seen_as` gives the subclasses of an exception class that were raised."""
    signs = []
    for symptom in symptoms:
        name = (symptom.raises or "").rpartition(".")[2]
        types = {name, *seen_as(name)} if name else set()
        if symptom.signal and not symptom.match:
            types = {symptom.signal, *(["Segmentation fault"] if symptom.signal == "SIGSEGV" else [])}
        pattern = portable(text) if (text := symptom.match or symptom.prints) else None
        if pattern or (types and not symptom.match):
            signs.append(Sign(tuple(sorted(types)), pattern))
    return tuple(signs)


def _distinct(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(terms_of(text))))
