"""Whether what a line takes for granted holds in one set of releases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from repro.registry.api.facts import Fact, Key
from repro.registry.api.signatures import CallForm, Misfit, Signature, parse_signature
from repro.registry.api.stack import ApiStack, Sighted
from repro.registry.api.surface import Presence
from repro.registry.code.claims import Claim

ProblemKind = Literal["missing", "keyword", "twice", "positional", "required", "shifted", "deprecated"]


class Problem(NamedTuple):
    kind: ProblemKind
    subject: str = ""
    """The parameter, or for `positional` how many are taken. Empty if it is about the name itself."""
    caller: str = ""
    """For an override, the method of the base class that calls it."""


@dataclass(frozen=True)
class Judgement:
    sighted: Sighted
    problems: Sequence[Problem] = ()
    signature: Signature | None = None
    bound: int = 0
    """1 if Python fills the first parameter by itself."""

    @property
    def filled(self) -> list[str]:
        """The parameters that positional arguments go to, in order."""
        return [parameter.name for parameter in self.signature.positional[self.bound :]] if self.signature else []


def judge(claim: Claim, stack: ApiStack) -> Judgement:
    if claim.kind == "call":
        return _call(claim, claim.form or CallForm(0), stack)
    sighted = subject_of(claim, stack)
    if claim.kind == "override":
        return Judgement(sighted, list(_override(claim, stack)) if sighted.found.kind == "function" else ())
    found = sighted.found
    if found.presence in (Presence.ABSENT, Presence.UNDECLARED):
        # Each step of a dotted name is a claim of its own, but an import is one step.
        return Judgement(sighted, [] if found.ownerless and claim.kind == "name" else [Problem("missing")])
    return Judgement(sighted, [Problem("deprecated")] if found.fact and found.fact.deprecated is not None else [])


def subject_of(claim: Claim, stack: ApiStack) -> Sighted:
    if claim.bases:
        return stack.member(claim.bases, claim.name)
    return {"module": stack.module, "import": stack.imported}.get(claim.kind, stack.find)(claim.name)


def _call(claim: Claim, form: CallForm, stack: ApiStack) -> Judgement:
    is_inherited_init = claim.name == "__init__" and bool(claim.bases)
    sighted = stack.find(claim.bases[0]) if is_inherited_init else subject_of(claim, stack)
    if claim.own_fields is not None:
        # The project's dataclass has fields of its own, which may also give defaults to those of its base.
        signature = stack.generated_init(sighted) if len(claim.bases) == 1 else None
        form = CallForm(0, tuple(name for name in form.keywords if name not in claim.own_fields), True, True)
    else:
        signature = stack.signature(sighted)
    if signature is None:
        return Judgement(sighted)
    bound = _bound(claim, sighted)
    problems = [Problem(*misfit) for misfit in signature.misfits(form, bound)]
    problems += [Problem("deprecated", name) for name in form.keywords if signature.old_keyword(name)]
    return Judgement(sighted, problems, signature, bound)


def _bound(claim: Claim, sighted: Sighted) -> int:
    found = sighted.found
    if found.kind == "class":
        return int(claim.on_instance)
    if found.key is None or found.fact is None or not found.key.is_member or "static" in found.fact.flags:
        return 0
    return int("classmethod" in found.fact.flags or (bool(claim.bases) and claim.on_instance))


def _override(claim: Claim, stack: ApiStack) -> Iterator[Problem]:
    own = parse_signature(claim.own_parameters)
    for caller, form in calls_to(claim, stack):
        misfits = own.misfits(form, int(claim.on_instance))
        yield from (Problem(*_of_override(misfit, form), caller) for misfit in misfits)


def _of_override(misfit: Misfit, form: CallForm) -> Misfit:
    """The override's author knows how many it takes, and needs to know how many come."""
    return misfit._replace(subject=str(form.positional)) if misfit.kind == "positional" else misfit


def calls_to(claim: Claim, stack: ApiStack) -> Iterator[tuple[str, CallForm]]:
    """How the base classes call a method, from those of their own methods that nothing replaces."""
    ancestors = [ancestor for base in claim.bases for ancestor in stack.ancestors(stack.find(base)) if ancestor]
    for place, (key, _, surface) in enumerate(ancestors):
        method = surface.at(key.inner(claim.name))
        for call in method.fact.calls if method and method.fact else ():
            caller, _, form = call.partition(":")
            is_replaced = any(other.surface.at(other.key.inner(caller)) for other in ancestors[:place])
            if caller not in claim.replaced and not is_replaced:
                yield caller, CallForm.decode(form)


def holders_of(leaf: str, sighted: Sighted) -> dict[Key, Fact]:
    """The classes of that release which define such a member themselves, each with that member."""
    members = sighted.package.members(leaf, sighted.version) if sighted.package else {}
    return {key.holder: fact for key, fact in members.items()}


def with_sole_owner(claim: Claim, stack: ApiStack, modules: Sequence[str]) -> Claim | None:
    """For an object of unknown class: the same claim about the only class in those packages that has the method."""
    owners = list(islice((owner for top in modules for owner in _first_holders(claim.name, stack.module(top))), 2))
    if len(owners) != 1 or owners[0][1].kind not in ("function", "property"):
        return None
    return claim._replace(bases=(owners[0][0].dotted,))


def _first_holders(leaf: str, package: Sighted) -> Iterator[tuple[Key, Fact]]:
    """Those that do not derive from another."""
    holders = holders_of(leaf, package)
    for key, fact in holders.items():
        if not any(base in holders for base, _ in package.surface.lineage(key).classes[1:]):
            yield key, fact
