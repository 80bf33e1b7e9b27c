"""What the API history and the cases say of a failure."""

from collections.abc import Collection, Iterator
from itertools import dropwhile, takewhile

from repro.registry.api.library import ApiHistory
from repro.registry.case import Case
from repro.registry.diagnosis import diagnose
from repro.registry.lookup import find_cases
from repro.registry.model import Environment, Evidence, Raised, failures_of
from repro.registry.stated import StatedEnvironment
from repro.registry.verdict import Outcome, stretches
from repro.runner.search.newest import Hint

_ERRORS_LOOKED_UP = 10


def hints_from(run: Evidence, environment: Environment, history: ApiHistory, cases: Collection[Case]) -> list[Hint]:
    errors = {str(failure.chain[0]): failure.chain[0] for failure in failures_of(run)}
    stated = StatedEnvironment("the probe", environment.packages, environment.python)
    texts = map(_as_traceback, list(errors.values())[:_ERRORS_LOOKED_UP])
    return [hint for text in texts for hint in (*_read(text, stated, history), *_measured(text, stated, cases))]


def _as_traceback(raised: Raised) -> str:
    frames = (f'  File "{frame.file}", line {frame.line}, in {frame.function}' for frame in raised.frames)
    return "\n".join(["Traceback (most recent call last):", *frames, str(raised)])


def _read(text: str, stated: StatedEnvironment, history: ApiHistory) -> Iterator[Hint]:
    blames = diagnose(text, history, stated).blames
    if broke := next((blame for blame in blames if not blame.too_new), None):
        package, at = broke.change.package, broke.change.at
        mended = {blame.change.at for blame in blames if blame.too_new and blame.change.package == package}
        since = dropwhile(lambda version: version != at, history.package(package).versions)
        if versions := list(takewhile(lambda version: version not in mended, since)):
            yield Hint(package, versions, broke.certain, broke.sentence)


def _measured(text: str, stated: StatedEnvironment, cases: Collection[Case]) -> Iterator[Hint]:
    """Never certain, since a case's script is not the project's test."""
    for found in find_cases(text, cases):
        profile, package = found.profile, found.profile.case.package
        for stretch in stretches(profile.states[profile.device]) if found.basis != "words" else ():
            if stretch.outcome is Outcome.BUG and stated.packages.get(package) in stretch.releases:
                yield Hint(package, stretch.releases, certain=False)
