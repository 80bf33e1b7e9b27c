"""Answering from the API history, after reading what the question needs and the history lacks."""

from dataclasses import replace

from repro.registry.api.library import ApiHistory, likely_package
from repro.registry.api.names import NameHistory, history_in, name_history, split_name, suggested_names
from repro.registry.diagnosis import ErrorCauses, Uncovered, diagnose
from repro.registry.errors import HostFault, InputError, ReproError
from repro.registry.stated import StatedEnvironment
from repro.registry.util import MIB, counted, format_size, package_name, span
from repro.runner.events import Observer, Remark, ignore
from repro.runner.reading.choosing import Wanted

MAX_UNASKED_BYTES = 40 * MIB
"""An error alone starts no larger download."""
_MOST_PACKAGES = 2


def history_of_name(
    spelling: str,
    package: str | None = None,
    wanted: Wanted | None = None,
    history: ApiHistory | None = None,
    observer: Observer = ignore,
) -> NameHistory:
    """`package` is needed only where it is named differently from its module."""
    history, wanted = history or ApiHistory.locate(), wanted or Wanted()
    top = split_name(spelling)[0].partition(".")[0]
    provider = history.providing(top.replace("-", "_"))
    found = None if package or provider else name_history(history, spelling)
    known = provider or (found.package if found else None)
    name = package_name(package) if package else known.name if known else _package_for(spelling, top, history)
    if not wanted.is_read(history.package(name)):
        _read_for_name(history, name, wanted, top, observer)
    elif found:
        return found
    if not history.package(name).versions:
        refusals = [release.refused for release in history.package(name).releases.values()]
        raise InputError(
            f"No release of {name} could be read.", refusals[0] if refusals else "It has no final release."
        )
    found = None if package else name_history(history, spelling)
    return found or history_in(history, history.package(name), spelling)


def _package_for(spelling: str, top: str, history: ApiHistory) -> str:
    is_class = top[0].isupper() and not top.isupper() and "." not in spelling
    if (name := likely_package(top)) is None or (is_class and suggested_names(history, top)):
        raise InputError(f"No package that was read has {top}.", suggested_names(history, top))
    return name


def _read_for_name(history: ApiHistory, name: str, wanted: Wanted, top: str, observer: Observer) -> None:
    from repro.runner.reading.extending import Extension  # Slow to import.

    try:
        Extension(history, name, wanted).read(observer)
    except HostFault as fault:
        covered = history.package(name).versions
        if covered and wanted == Wanted():
            observer(Remark(f"{fault.message} The older releases of {name} are still not read.", warning=True))
            return
        lacking = f"covers only {name} {span(covered)}" if covered else f"does not cover {name}"
        remedy = " ".join(filter(None, [None if covered else suggested_names(history, top), fault.remedy]))
        raise HostFault(f"The API history {lacking}, and no more can be read now. {fault.message}", remedy) from fault
    except InputError as error:
        elsewhere = "If its package has another name, give that with --pkg."
        raise InputError(error.message, suggested_names(history, top) or error.remedy or elsewhere) from error


def causes_of_error(
    text: str,
    environment: StatedEnvironment | None = None,
    read: bool | None = None,
    history: ApiHistory | None = None,
    observer: Observer = ignore,
) -> ErrorCauses:
    """By default it reads a package only if the text or the environment shows it installed, and it is small."""
    history = history or ApiHistory.locate()
    diagnosis = diagnose(text, history, environment)
    lacking = diagnosis.unread[:_MOST_PACKAGES]
    obstacles = [_read_for_error(unread, read, history, observer) for unread in lacking]
    if None in obstacles:
        diagnosis = diagnose(text, history, environment)
    notes = [_not_covered(unread, why, history) for unread, why in zip(lacking, obstacles, strict=True) if why]
    return replace(diagnosis, notes=[*diagnosis.notes, *notes])


def _read_for_error(unread: Uncovered, read: bool | None, history: ApiHistory, observer: Observer) -> str | None:
    """None if it was read, and otherwise why not."""
    if read is False:
        return "Add --read to read it."
    if not (read or unread.installed):
        return "If it is a package on the index, add --read to read it."
    from repro.runner.reading.extending import Extension  # Slow to import.

    try:
        extension = Extension(history, unread.package, _reaching(unread, history), retries=2 if read else 0)
        if not read and extension.size > MAX_UNASKED_BYTES:
            return f"Add --read to read {counted(extension.count, 'release')} ({format_size(extension.size)} at most)."
        extension.read(observer)
    except ReproError as error:
        return error.message
    return None if extension.count else "The index has no more final releases in that direction."


def _reaching(unread: Uncovered, history: ApiHistory) -> Wanted:
    return Wanted(first=unread.version) if history.package(unread.package).versions else Wanted()


def _not_covered(unread: Uncovered, why: str, history: ApiHistory) -> str:
    if covered := history.package(unread.package).versions:
        yours = f", and you have {unread.version}" if unread.version else ""
        return f"The API history covers only {unread.package} {span(covered)}{yours}. {why}"
    return f"The API history does not cover {unread.package}. {why}"
