"""Checking a project's code, after reading the releases that the check needs and the history lacks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from repro.registry.api.library import ApiHistory
from repro.registry.breakage.sides import Gap
from repro.registry.checking.project import ProjectCheck
from repro.registry.errors import ReproError
from repro.registry.util import MIB, counted, format_size
from repro.runner.events import Observer, ignore
from repro.runner.reading.choosing import Wanted

MAX_OPTIONAL_BYTES = 10 * MIB
"""Of all the packages together that were never read. More would keep a quick check waiting."""


def checked_after_reading(
    check: Callable[[], ProjectCheck], history: ApiHistory, read: bool | None = None, observer: Observer = ignore
) -> ProjectCheck:
    """By default it reads new releases of the packages that the history has, and other packages if they are small."""
    answer = check()
    gaps = [gap for gap in answer.code.gaps if gap.to_read] if answer.code and read is not False else []
    obstacles = dict(_read(gaps, bool(read), history, observer)) if gaps else {}
    if len(obstacles) < len(gaps):
        answer = check()
    if answer.code is None:
        return answer
    left = [
        replace(gap, why=obstacles.get(gap.package, gap.why), optional=gap.optional and not read)
        for gap in answer.code.gaps
    ]
    return replace(answer, code=replace(answer.code, gaps=left))


def _read(gaps: Sequence[Gap], everything: bool, history: ApiHistory, observer: Observer) -> Iterator[tuple[str, str]]:
    """Yields each package that it did not read, with the reason."""
    from repro.runner.reading.extending import Extension  # Slow to import.

    allowance = MAX_OPTIONAL_BYTES
    for gap in gaps:
        is_needed = everything or not gap.optional
        try:
            extension = Extension(
                history, gap.package, Wanted(gap.to_read[0], gap.to_read[-1]), retries=2 if is_needed else 0
            )
            if not extension.count:
                yield gap.package, f"{gap.why}, and the index has nothing more to read"
            elif is_needed or extension.size <= allowance:
                allowance -= 0 if is_needed else extension.size
                extension.read(observer)
            else:
                yield (
                    gap.package,
                    f"it has {counted(extension.count, 'release')} to read, {format_size(extension.size)} at most",
                )
        except ReproError as error:
            yield gap.package, f"{gap.why}. {error.message.rstrip('.')}"
