"""Whether a project already allows for a line to fail."""

import ast
import enum
from collections.abc import Mapping, Sequence

from repro.registry.api.syntax import is_constant
from repro.registry.code.claims import Claim
from repro.registry.code.conditions import Conditions
from repro.registry.code.resolving import ExpressionResolver
from repro.registry.code.scopes import Guard, ImportedName, Reference
from repro.registry.code.values import Named

_CATCH_ALL = {"Exception", "BaseException"}
# A `try` around an import usually holds the first uses of what it imports too.
_CATCH_IMPORTS = {"ImportError", "ModuleNotFoundError"}
_ERRORS = {"name": "AttributeError", "call": "TypeError", "override": "TypeError"}


class Protection(enum.IntEnum):
    NONE = 0
    PERHAPS = 1
    """A test may be about something else, or a `try` may only report the error and exit."""
    FULL = 2


class Guards:
    def __init__(self, resolver: ExpressionResolver, references: Mapping[str, Sequence[Reference]]) -> None:
        self._resolver = resolver
        self._conditions = Conditions(resolver)
        self._references = references
        self._users: dict[tuple[str, Claim], Protection] = {}

    def protection(self, claim: Claim, guard: Guard | None, module: str) -> Protection:
        """For a line in the project's module of that name."""
        return max(self._direct(claim, guard, Protection.FULL), self._of_users(module, claim))

    def _direct(self, claim: Claim, guard: Guard | None, catch_all: Protection) -> Protection:
        found = Protection.NONE
        while guard and found < Protection.FULL:
            if not {_ERRORS.get(claim.kind), *_CATCH_IMPORTS}.isdisjoint(guard.catches):
                found = max(found, Protection.PERHAPS if guard.gives_up else Protection.FULL)
            elif _CATCH_ALL.intersection(guard.catches):
                found = max(found, Protection.PERHAPS if guard.gives_up else catch_all)
            if guard.test:
                found = max(found, self._by_test(claim, guard, guard.test))
            if guard.definition:
                found = max(found, self._of_users(guard.definition, claim))
            guard = guard.outer
        return found

    def _of_users(self, name: str, claim: Claim) -> Protection:
        """A function, class or module is as safe as the least safe of the places that use it."""
        if (name, claim) not in self._users:
            self._users[name, claim] = Protection.NONE  # Meanwhile, for those that use each other.
            found = None
            for reference in filter(self._may_be_own, self._references.get(name, ())):
                here = self._direct(claim, reference.guard, Protection.PERHAPS)
                if not (found := here if found is None else min(found, here)):
                    break
            self._users[name, claim] = found or Protection.NONE
        return self._users[name, claim]

    def _may_be_own(self, reference: Reference) -> bool:
        source, scope = reference.source, reference.scope
        if isinstance(source, ImportedName):
            return not isinstance(self._resolver.imported(source, scope.path), Named)
        return not isinstance(self._resolver.meaning(source, scope), Named)

    def _by_test(self, claim: Claim, guard: Guard, test: ast.expr) -> Protection:
        asking = self._conditions.asking(test, guard.scope)
        needed = {*claim.name.split(".")[0 if claim.bases or claim.is_guess else 1 :], *claim.keywords}
        is_named = not needed.isdisjoint(asking.words) and bool(asking.release or asking.anything_of or guard.left_by)
        if is_named or claim.root in asking.tried or is_constant(test, False):
            return Protection.FULL
        # A check for a least version at the top of a file says nothing about all that follows it.
        if guard.left_by == "raise":
            return Protection.NONE
        if asking.release or (asking.anything_of and not guard.left_by):
            return Protection.FULL
        return Protection.PERHAPS if asking.perhaps else Protection.NONE
