"""Whether a project's code can reach a case's bug. In doubt it can, since a case that is set aside stops no gate."""

from collections.abc import Iterable, Sequence

from repro.registry.api.stack import ApiStack
from repro.registry.case import Concern, ConcernTerm
from repro.registry.code import ProjectCode
from repro.registry.history import Profile


def untouched_cases(profiles: Iterable[Profile], vocabulary: "Vocabulary") -> set[str]:
    return {profile.case.id for profile in profiles if not vocabulary.meets_any(profile.case.concerns)}


class Vocabulary:
    def __init__(self, code: ProjectCode, stack: ApiStack) -> None:
        self._code = code
        self._text = "\n".join([*code.names, *code.strings]).lower()
        named = {claim.name for claim in code.claims if not claim.bases and not claim.is_guess}
        classes = (stack.find(name) for name in named if name.rpartition(".")[2][:1].isupper())
        # Whoever uses trl's SFTTrainer uses transformers' Trainer.
        named |= {base.key.dotted for found in classes for base in stack.ancestors(found) if base}
        self._ends = {_ends(name) for name in named}
        self._named = named | {name.rsplit(".", cut)[0] for name in named for cut in range(1, name.count(".") + 1)}

    def meets_any(self, concerns: Sequence[Concern]) -> bool:
        """No concerns at all are met by any code."""
        return not concerns or any(all(map(self._has, concern.terms)) for concern in concerns)

    def _has(self, term: ConcernTerm) -> bool:
        if term.name is None:
            return (term.word or "").lower() in self._text
        owner, _, leaf = term.name.rpartition(".")
        # A method's object is often of unknown class, and a class is offered by several modules.
        is_member = owner.rpartition(".")[2][:1].isupper()
        is_named = leaf in self._code.names if is_member else term.name in self._named or _ends(term.name) in self._ends
        return is_named and (term.keyword is None or term.keyword in self._code.strings)


def _ends(dotted: str) -> tuple[str, str]:
    return dotted.partition(".")[0], dotted.rpartition(".")[2]
