"""Reading and publishing the commit boundaries and explanations of a case."""

import json
from collections.abc import Iterator
from pathlib import Path

from repro.registry.cache import content_of
from repro.registry.case import Case
from repro.registry.case.table import validated
from repro.registry.commit_boundary import CommitBoundary
from repro.registry.errors import InputError
from repro.registry.explanation import Explanation
from repro.registry.model import Conclusion, ConclusionType
from repro.registry.records import StoredResults
from repro.registry.util import MIB, canonical_json, folder_lock, read_text, write_atomically


def conclusions_for(
    case: Case, model: type[ConclusionType], store: StoredResults | None = None
) -> list[ConclusionType]:
    """The published ones and those in `store`, newest first."""
    question = _question(case)
    known = [*_published(case, model), *(store.conclusions(model, question) if store else ())]
    known.sort(key=lambda found: found.measured)
    latest = _standing([found for found in known if found.question == question])
    return sorted(latest.values(), key=lambda found: found.measured, reverse=True)


def all_conclusions(case: Case, store: StoredResults | None) -> list[Conclusion]:
    return [*conclusions_for(case, CommitBoundary, store), *conclusions_for(case, Explanation, store)]


def conclusion_inputs(case: Case, store: StoredResults | None) -> Iterator[bytes]:
    """All that `all_conclusions` reads."""
    question = _question(case) if store else ""
    for model in (CommitBoundary, Explanation):
        yield content_of(_file_of(case, model.KIND))
        yield store.conclusion_rows(model, question) if store else b""


def publish_conclusion(case: Case, conclusion: Conclusion) -> Path:
    """Writes it beside the case, and drops those that the case no longer asks for."""
    if conclusion.question != _question(case):
        raise InputError(
            f"This answer is not for {case.id} as it is written, so it was not published.",
            "Run it without --with, --python, --match, --variant, --pass-env, --hub or arguments.",
        )
    path = _file_of(case, conclusion.KIND)
    with folder_lock(path.parent.parent):
        kept = _standing([*conclusions_for(case, type(conclusion)), conclusion])
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, "".join(f"{canonical_json(kept[key].plain())}\n" for key in sorted(kept)))
    return path


def _standing(known: list[ConclusionType]) -> dict[str, ConclusionType]:
    """By key. Of two with one key, the later in the list."""
    return {found.key: found for found in known if not any(other.outdates(found) for other in known)}


def _question(case: Case) -> str:
    return case.question().conclusion_key(case.table.symptoms)


def _file_of(case: Case, kind: str) -> Path:
    return case.path.parent / f"results/{kind}s/{case.id}.jsonl"


def _published(case: Case, model: type[ConclusionType]) -> list[ConclusionType]:
    path = _file_of(case, model.KIND)
    if not path.is_file():
        return []
    found = []
    for number, line in enumerate(read_text(path, 16 * MIB).split("\n"), 1):
        try:
            found += [validated(model, json.loads(line), f"{path}, line {number}")] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not a JSON record.", "Delete it and publish again.") from error
    return found
