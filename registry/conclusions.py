"""Answers below the level of a release. They cannot be read off a timeline, so they are kept as they were reached."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from pydantic import AwareDatetime

from repro.registry.case import Case
from repro.registry.case.table import validated
from repro.registry.errors import InputError
from repro.registry.model.evidence import Device
from repro.registry.model.recipe import Recipe
from repro.registry.model.symptom import Symptom
from repro.registry.util.files import folder_lock, write_atomically
from repro.registry.util.text import MIB, read_text
from repro.registry.util.value import Value, canonical_json, digest_of

if TYPE_CHECKING:
    from repro.registry.store import Store


class Conclusion(Value):
    KIND: ClassVar[str]

    question: str
    """As `question_of` gives it. A conclusion is shown for a case only while the case still asks that."""
    package: str
    device: Device
    measured: AwareDatetime

    @property
    def span(self) -> tuple[str, ...]:
        """What it is about. A newer conclusion about the same replaces it."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        return " ".join([self.question, self.package, self.device, *self.span])

    def save(self, store: "Store") -> None:
        store.save_note(self.KIND, self.key, self)


_C = TypeVar("_C", bound=Conclusion)


def question_of(code: str, recipe: Recipe, symptoms: Sequence[Symptom], arguments: Sequence[str] = ()) -> str:
    return digest_of([code, recipe.digest, [symptom.plain() for symptom in symptoms], list(arguments)])


def conclusions_for(case: Case, model: type[_C], store: "Store | None" = None) -> list[_C]:
    """The published ones and those in `store`, newest first."""
    question = _question(case)
    known = [*_published(case, model), *(store.notes(model.KIND, model, question) if store else ())]
    latest = {each.key: each for each in sorted(known, key=lambda each: each.measured) if each.question == question}
    return sorted(latest.values(), key=lambda each: each.measured, reverse=True)


def publish_conclusion(case: Case, conclusion: Conclusion) -> Path:
    """Writes it beside the case, and drops those that the case no longer asks for."""
    if conclusion.question != _question(case):
        raise InputError(
            f"This answer is not for {case.id} as it is written, so it was not published.",
            "Run it on the case's own package, without --with, --python, --match, --variant or arguments.",
        )
    path = _file_of(case, conclusion.KIND)
    with folder_lock(path.parent.parent):
        kept = {each.key: each for each in [*conclusions_for(case, type(conclusion)), conclusion]}
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, "".join(f"{canonical_json(kept[key].plain())}\n" for key in sorted(kept)))
    return path


def _question(case: Case) -> str:
    return question_of(case.script.digest, case.recipe(), case.table.symptoms)


def _file_of(case: Case, kind: str) -> Path:
    return case.path.parent / "results" / f"{kind}s" / f"{case.id}.jsonl"


def _published(case: Case, model: type[_C]) -> list[_C]:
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
