"""Moving results between stores."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from repro.registry import exchange
from repro.registry.errors import InputError
from repro.registry.model import Attempt, Evidence, ReleaseList
from repro.registry.records import Records, StoredResults
from repro.registry.util import write_atomically
from repro.registry.util.secrets import HIDDEN, Secrecy, hide, secrecy, secrets_among, shown_arguments, spellings

if TYPE_CHECKING:
    from repro.registry.store import Store

_CLOCK_ERROR = timedelta(days=1)


@dataclass(frozen=True)
class Export:
    text: str
    attempts: int


@dataclass(frozen=True)
class Imported:
    attempts: int
    new: int
    codes: frozenset[str]
    """The digests of the scripts that the results are about."""


def export_results(store: StoredResults | None, codes: Iterable[str] | None = None) -> Export:
    """Everything stored about the scripts with those digests, or about all."""
    lines: set[str] = set()
    lists: dict[object, ReleaseList] = {}
    attempts = 0
    if store is not None:
        for code in store.codes() if codes is None else set(codes):
            records = _without_secrets(store.records(code))
            attempts += len(records.attempts)
            lists |= {(listed.package, listed.fetched): listed for listed in records.release_lists}
            lines |= exchange.result_lines(records) | exchange.shared_lines(
                Records(records.attempts, records.placements)
            )
    lines |= exchange.shared_lines(Records(release_lists=list(lists.values())))
    return Export(exchange.document(lines), attempts)


def import_results(store: "Store", texts: Sequence[tuple[str, str]]) -> Imported:
    """Merges exports, each given with the name to call it in errors: all of them, or none if any line is bad."""
    lines = [line for text, origin in texts for line in exchange.parse_lines(text, origin)]
    records = exchange.records_in(lines)
    _refuse_the_future(records, " and ".join(origin for _, origin in texts))
    codes = {attempt.run.code for attempt in records.attempts} | {placed.code for placed in records.placements}
    return Imported(len(records.attempts), store.merge(records), frozenset(codes))


def _refuse_the_future(records: Records, origin: str) -> None:
    """The later of two lists or runs is believed, so one from the future would outrank every real one."""
    dated = [(f"a run of {attempt.run.code}", attempt.finished) for attempt in records.attempts]
    for listed in records.release_lists:
        dated += [(f"{listed.package} {found.version}", found.uploaded) for found in listed.releases if found.uploaded]
        dated.append((f"the release list of {listed.package}", listed.fetched))
    latest = datetime.now(UTC) + _CLOCK_ERROR
    for what, moment in dated:
        if moment > latest:
            raise InputError(
                f"{origin}: {what} is dated {moment:%Y-%m-%d}, which is in the future.",
                "Check the clocks of both machines, and export again.",
            )


def save_export(export: Export, path: Path) -> None:
    """Replaces an earlier export, but no other file."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        path.write_text(export.text, encoding="utf-8")  # A pipe or a device, which cannot be replaced.
        return
    if path.exists():
        with path.open("rb") as file:
            start = file.read(200)
        if start.strip() and exchange.FORMAT.encode() not in start:
            raise InputError(f"{path} exists, and is not a file of repro results.", "Choose another name.")
    write_atomically(path, export.text)


def _without_secrets(records: Records) -> Records:
    """The store keeps arguments whole, since they key a result. Hiding one gives its run another digest."""
    asked = {*(attempt.run.arguments for attempt in records.attempts), *(p.arguments for p in records.placements)}
    shown = _told_apart(asked)
    attempts = [_attempt_without_secrets(attempt, shown[attempt.run.arguments]) for attempt in records.attempts]
    pairs = zip(records.attempts, attempts, strict=True)
    runs: dict[str | None, str] = {old.run.digest: new.run.digest for old, new in pairs if old.run != new.run}
    placements = [
        placed.model_copy(update={"arguments": shown[placed.arguments], "run": runs.get(placed.run, placed.run)})
        for placed in records.placements
    ]
    return replace(records, attempts=attempts, placements=placements)


def _told_apart(asked: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Arguments that differ only in what is hidden are numbered, since they are different questions."""
    seen: Counter[tuple[str, ...]] = Counter()
    shown = {}
    for arguments in sorted(asked):
        seen[words := shown_arguments(arguments)] += 1
        placeholder = HIDDEN if seen[words] == 1 else f"{HIDDEN}{seen[words]}"
        shown[arguments] = tuple(word.replace(HIDDEN, placeholder) for word in words)
    return shown


def _attempt_without_secrets(attempt: Attempt, shown: tuple[str, ...]) -> Attempt:
    run = attempt.run
    if not (run.arguments or run.access.variables):
        return attempt
    # Earlier versions stored a variable's escaped value, which can be found while the variable is still set.
    values = {name: os.environ.get(name, "") for name in run.access.variables}
    secrets = [value for name, value in values.items() if secrecy(name, value) is Secrecy.CREDENTIAL]
    spelt = spellings([*secrets, *secrets_among(run.arguments, doubtful=True)])

    def hidden(data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            return {name: hidden(value, name) for name, value in data.items()}
        if isinstance(data, list):
            return [hidden(value) for value in data]
        return hide(data, spelt) if isinstance(data, str) and key not in ("ending", "link") else data

    evidence = Evidence.model_validate(hidden(attempt.evidence.plain())) if spelt else attempt.evidence
    run = run.model_copy(update={"arguments": shown})
    return attempt.model_copy(update={"run": run, "evidence": evidence})
