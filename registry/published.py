"""The results that ship beside a folder of cases: `results/<case id>.jsonl`, and one file of what those share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from repro.registry import exchange
from repro.registry.case import Case
from repro.registry.errors import InputError
from repro.registry.model import Attempt, Placement, Question, Release, ReleaseList
from repro.registry.records import Records
from repro.registry.util import folder_lock, read_text, trim, write_atomically
from repro.registry.verdict import judge

SHARED_FILE = "_shared.jsonl"  # No case's id begins with an underscore.
AGREEING_ATTEMPTS_KEPT = 2
FRAMES_KEPT = 6
CHARACTERS_KEPT = 1400
CODE_CHANGED = "the code has changed since its results were published"


def published_results(case: Case) -> Records:
    """The attempts and placements alone."""
    path = _file_of(case)
    if not path.is_file():
        return Records()
    return exchange.results_in(exchange.read_lines(path), _shared(path.with_name(SHARED_FILE)))


def published_records(case: Case) -> Records:
    path, records = _file_of(case), published_results(case)
    if path.is_file() and (listed := _shared(path.with_name(SHARED_FILE)).release_list(case.package)):
        records.release_lists.append(listed)
    return records


def published_text(case: Case) -> str:
    """The results, unparsed."""
    path = _file_of(case)
    return read_text(path, exchange.MAX_FILE_BYTES) if path.is_file() else ""


def publish(case: Case, records: Records) -> None:
    """Adds `records` to what is published for the case, and drops what no longer belongs to its code and recipes."""
    path = _file_of(case)
    shared_path = path.with_name(SHARED_FILE)
    with folder_lock(path.parent):
        kept = _condensed(case, _merged(_answers(case, published_records(case)), _answers(case, _plain(case, records))))

        old_shared = exchange.read_lines(shared_path) if shared_path.is_file() else []
        if kept.placements:
            if listed := exchange.Shared(old_shared).release_list(case.package):
                kept.release_lists.insert(0, listed)
            renewed = {listed.package for listed in kept.release_lists}
            old_shared = [line for line in old_shared if line.fields.get("package") not in renewed]
            lines = {exchange.format_line(line.kind, line.fields) for line in old_shared}
            # Shared records go in first and out last, so that an interruption leaves every reference whole.
            write_atomically(shared_path, exchange.document(lines | exchange.shared_lines(kept)))
            write_atomically(path, exchange.document(exchange.result_lines(kept)))
        else:
            path.unlink(missing_ok=True)
        _drop_unreferenced(shared_path)


def stale_published(case: Case) -> list[str]:
    """Why published results do not belong to the case as it is now. Empty if they all do, or if there are none."""
    try:
        placements = published_records(case).placements
    except InputError as error:
        return [error.message]
    questions = _questions(case)
    return sorted({reason for placed in placements if (reason := _why_stale(case, questions, placed))})


def _file_of(case: Case) -> Path:
    return case.path.parent / "results" / f"{case.id}.jsonl"


def _shared(path: Path) -> exchange.Shared:
    if not path.is_file():
        return exchange.Shared([])
    status = path.stat()
    return _read_shared(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read_shared(path: Path, state: tuple[int, ...]) -> exchange.Shared:
    """`state` only keys the cache."""
    return exchange.Shared(exchange.read_lines(path))


def _questions(case: Case) -> dict[tuple[str, ...], Question]:
    return {question.arguments: question for question in map(case.question, (None, *case.variants))}


def _plain(case: Case, records: Records) -> Records:
    """A store of format version 1 may have placed a run with --pass-env or --hub as the case's own."""
    return replace(records, attempts=[attempt for attempt in records.attempts if attempt.run.access == case.access])


def _answers(case: Case, records: Records) -> Records:
    """Only the placements that answer the case as it is written."""
    questions = _questions(case).values()
    runs = {attempt.run.digest for attempt in records.attempts}
    answered = (placed for placed in records.placements if placed.run in runs or placed.refusal)
    placements = [placed for placed in answered if any(asked.has_placement(placed) for asked in questions)]
    return replace(records, placements=placements)


def _why_stale(case: Case, questions: dict[tuple[str, ...], Question], placement: Placement) -> str | None:
    variant, question = " ".join(placement.arguments), questions.get(placement.arguments)
    if question and question.has_placement(placement):
        return None
    if placement.code != case.script.digest:
        return CODE_CHANGED
    if placement.package != case.package:
        return f"results were published for releases of {placement.package}, but the case is about {case.package}"
    if question is None:
        return f"results were published for the variant {variant}, which no longer exists"
    whose = f"the variant {variant}" if variant else "the case"
    return f"the dependencies or held versions of {whose} have changed since its results were published"


def _merged(published: Records, own: Records) -> Records:
    """Each slot goes to what ran last, since a store may be older than what another machine has published."""
    merged = published + own
    last_run: dict[str | None, float] = defaultdict(float)
    for attempt in merged.attempts:
        last_run[attempt.run.digest] = max(last_run[attempt.run.digest], attempt.finished.timestamp())
    by_age = sorted([*published.placements, *own.placements], key=lambda placed: last_run[placed.run])
    merged.placements = list({placed.slot: placed for placed in by_age}.values())
    return merged


def _condensed(case: Case, records: Records) -> Records:
    by_run = defaultdict(list)
    for attempt in records.attempts:
        by_run[attempt.run.digest].append(attempt)
    runs = {placement.run for placement in records.placements if placement.run}
    attempts = [_trimmed(case, attempt) for run in runs for attempt in _representative(case, by_run[run])]
    listed = records.release_list(case.package)
    return Records(attempts, records.placements, [_slimmed(listed, records.placements)] if listed else [])


def _representative(case: Case, attempts: Iterable[Attempt]) -> Iterator[Attempt]:
    """The newest few of each way in which the run ended, so that a disagreement survives."""
    alike = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: (attempt.finished, attempt.evidence.seconds)):
        verdict = judge(attempt.evidence, case.table.symptoms, case.package)
        alike[verdict.outcome, verdict.symptom, attempt.evidence.ending, attempt.limits].append(attempt)
    for group in alike.values():
        yield from group[-AGREEING_ATTEMPTS_KEPT:]


def _trimmed(case: Case, attempt: Attempt) -> Attempt:
    """Shorter, unless that would change its verdict."""
    evidence = attempt.evidence
    exceptions = tuple(
        raised.model_copy(
            update={"frames": raised.frames[-FRAMES_KEPT:], "message": trim(raised.message, CHARACTERS_KEPT)}
        )
        for raised in evidence.exceptions
    )
    shorter = evidence.model_copy(
        update={"exceptions": exceptions, "output": trim(evidence.output, CHARACTERS_KEPT), "artifact": None}
    )
    before, after = (judge(form, case.table.symptoms, case.package) for form in (evidence, shorter))
    return attempt.model_copy(update={"evidence": shorter}) if before == after else attempt


def _slimmed(listed: ReleaseList, placements: Iterable[Placement]) -> ReleaseList:
    placed = {placed.release for placed in placements}
    kept = (release for release in listed.releases if release.version in placed or release.is_final)
    releases = tuple(Release(version=whole.version, uploaded=whole.uploaded, yanked=whole.yanked) for whole in kept)
    return listed.model_copy(update={"releases": releases})


def _drop_unreferenced(shared_path: Path) -> None:
    if not shared_path.is_file():
        return
    wanted = set()
    for path in shared_path.parent.glob("[!._]*.jsonl"):
        for line in exchange.read_lines(path):
            fields = line.fields.get("run", {}) if line.kind == "attempt" else line.fields
            wanted |= {fields.get(key) for key in ("environment", "host", "package")}
    lines = exchange.read_lines(shared_path)
    kept = [line for line in lines if line.fields.get("id", line.fields.get("package")) in wanted]
    if not kept:
        shared_path.unlink()
    elif len(kept) < len(lines):
        write_atomically(shared_path, exchange.document(exchange.format_line(line.kind, line.fields) for line in kept))
