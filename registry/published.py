"""The results that ship beside a folder of cases: `results/<case id>.jsonl`, and `results/releases/<package>/`.

Publishing a case changes no file but its own, so that branches which publish different cases always merge.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC
from functools import lru_cache, partial
from pathlib import Path

from repro.registry import exchange
from repro.registry.cache import LookupCache, content_of
from repro.registry.case import Case
from repro.registry.errors import InputError
from repro.registry.model import Attempt, Evidence, Placement, Question, Release, ReleaseList, Symptom
from repro.registry.records import Records
from repro.registry.util import folder_lock, read_text, trim, write_atomically
from repro.registry.verdict import Verdict, judge

OLD_SHARED_FILE = "_shared.jsonl"
"""Earlier releases kept every case's environments, hosts and release lists here. It is read, and never written."""
AGREEING_ATTEMPTS_KEPT = 2
FRAMES_KEPT = 6
CHARACTERS_KEPT = 1400
CODE_CHANGED = "the code has changed since its results were published"


def published_records(case: Case) -> Records:
    path = _file_of(case)
    if not path.is_file():
        return Records()
    old_shared = _old_shared(case)
    results = _parsed(published_text(case), str(path), old_shared)
    listed = _joined(case.package, (old_shared.release_list(case.package) if old_shared else None, _listed(case)))
    return Records(list(results.attempts), list(results.placements), [listed] if listed else [])


def published_inputs(case: Case, cache: LookupCache) -> list[bytes]:
    """All that `published_records` may read."""

    def of_package() -> list[bytes]:
        return [content_of(path) for path in (_file_of(case).with_name(OLD_SHARED_FILE), *_listing_files(case))]

    return [content_of(_file_of(case)), cache.shared_input((case.path.parent, case.package), of_package)]


def published_text(case: Case) -> str:
    """The results, unparsed."""
    path = _file_of(case)
    return read_text(path, exchange.MAX_FILE_BYTES) if path.is_file() else ""


def publish(case: Case, records: Records) -> None:
    """Adds `records` to what is published for the case, and drops what no longer belongs to its code and recipes."""
    path = _file_of(case)
    with folder_lock(path.parent):
        kept = _condensed(case, merged(_answers(case, published_records(case)), _answers(case, _plain(case, records))))
        if not kept.placements:
            path.unlink(missing_ok=True)
            return
        for listed in kept.release_lists:  # First, so that an interruption leaves no result on an unlisted release.
            _publish_releases(case, listed)
        write_atomically(path, exchange.to_text(replace(kept, release_lists=[])))


def stale_published(case: Case) -> list[str]:
    """Why published results do not belong to the case as it is now. Empty if they all do, or if there are none."""
    try:
        placements = published_records(case).placements
    except InputError as error:
        return [error.message]
    questions = _questions(case)
    return sorted({reason for placed in placements if (reason := _why_stale(case, questions, placed))})


def _file_of(case: Case) -> Path:
    return case.path.parent / f"results/{case.id}.jsonl"


@lru_cache(maxsize=1)
def _parsed(text: str, origin: str, old_shared: exchange.Shared | None) -> Records:
    """A search asks for its case's results several times."""
    lines = list(exchange.parse_lines(text, origin))
    return exchange.results_in(lines, exchange.Shared(lines, fallback=old_shared))


def _old_shared(case: Case) -> exchange.Shared | None:
    path = _file_of(case).with_name(OLD_SHARED_FILE)
    return _read_shared(path, _state(path)) if path.is_file() else None


@lru_cache(maxsize=4)
def _read_shared(path: Path, state: tuple[int, ...]) -> exchange.Shared:
    """`state` only keys the cache."""
    return exchange.Shared(exchange.read_lines(path))


def _state(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _listings_folder(case: Case) -> Path:
    return case.path.parent / "results" / "releases" / case.package


def _listing_files(case: Case) -> list[Path]:
    return sorted(path for path in _listings_folder(case).glob("[!.]*.jsonl") if path.is_file())


def _listed(case: Case) -> ReleaseList | None:
    return _read_listings(case.package, tuple((path, _state(path)) for path in _listing_files(case)))


@lru_cache(maxsize=64)
def _read_listings(package: str, files: tuple[tuple[Path, tuple[int, ...]], ...]) -> ReleaseList | None:
    """Each file comes with its state, which only keys the cache."""
    return _joined(package, (exchange.Shared(exchange.read_lines(path)).release_list(package) for path, _ in files))


def _joined(package: str, lists: Iterable[ReleaseList | None]) -> ReleaseList | None:
    return Records(release_lists=list(filter(None, lists))).release_list(package)


def _publish_releases(case: Case, listed: ReleaseList) -> None:
    """Adds a file of the releases that are new or changed.

    No such file is ever replaced: git would take that for a rename, and two branches' renames conflict.
    """
    known = set(before.releases) if (before := _listed(case)) else set()
    if news := tuple(release for release in listed.releases if release not in known):
        addition = listed.model_copy(update={"releases": news})
        folder = _listings_folder(case)
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{addition.fetched.astimezone(UTC):%Y-%m-%d}-{addition.digest[:12]}.jsonl"
        write_atomically(folder / name, exchange.to_text(Records(release_lists=[addition])))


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


def merged(published: Records, own: Records) -> Records:
    """Each slot goes to what ran last, since a store may be older than what another machine has published."""
    both = published + own
    last_run: dict[str | None, float] = defaultdict(float)
    for attempt in both.attempts:
        last_run[attempt.run.digest] = max(last_run[attempt.run.digest], attempt.finished.timestamp())
    by_age = sorted([*published.placements, *own.placements], key=lambda placed: last_run[placed.run])
    both.placements = list({placed.slot: placed for placed in by_age}.values())
    return both


def _condensed(case: Case, records: Records) -> Records:
    attempts = condensed_attempts(records, case.table.symptoms, case.package)
    listed = records.release_list(case.package)
    return Records(attempts, records.placements, [_slimmed(listed, records.placements)] if listed else [])


def condensed_attempts(records: Records, symptoms: Sequence[Symptom], package: str) -> list[Attempt]:
    """Those that are placed, fewer and shorter."""
    judged = partial(judge, symptoms=symptoms, package=package)
    by_run = defaultdict(list)
    for attempt in records.attempts:
        by_run[attempt.run.digest].append(attempt)
    runs = {placement.run for placement in records.placements if placement.run}
    return [_trimmed(judged, attempt) for run in runs for attempt in _representative(judged, by_run[run])]


def _representative(judged: Callable[[Evidence], Verdict], attempts: Iterable[Attempt]) -> Iterator[Attempt]:
    """The newest few of each way in which the run ended, so that a disagreement survives."""
    alike = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: (attempt.finished, attempt.evidence.seconds)):
        verdict = judged(attempt.evidence)
        alike[verdict.outcome, verdict.symptom, attempt.evidence.ending, attempt.limits].append(attempt)
    for group in alike.values():
        yield from group[-AGREEING_ATTEMPTS_KEPT:]


def _trimmed(judged: Callable[[Evidence], Verdict], attempt: Attempt) -> Attempt:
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
    return attempt.model_copy(update={"evidence": shorter}) if judged(evidence) == judged(shorter) else attempt


def _slimmed(listed: ReleaseList, placements: Iterable[Placement]) -> ReleaseList:
    placed = {placed.release for placed in placements}
    kept = (release for release in listed.releases if release.version in placed or release.is_final)
    releases = tuple(Release(version=whole.version, uploaded=whole.uploaded, yanked=whole.yanked) for whole in kept)
    return listed.model_copy(update={"releases": releases})
