"""Whether a project already allows for a line to fail."""

import ast
import enum
from collections.abc import Mapping, Sequence
from pathlib import Path

from repro.registry.api.syntax import is_constant
from repro.registry.code.claims import Claim
from repro.registry.code.conditions import Conditions, packages_tried
from repro.registry.code.resolving import ExpressionResolver
from repro.registry.code.scopes import CodeScope, Guard, ImportedName, Reference
from repro.registry.code.values import OwnModule

_CATCH_ALL = {"Exception", "BaseException"}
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
        self._users: dict[tuple[str, CodeScope | Path, Claim], Protection] = {}

    def protection(self, claim: Claim, guard: Guard | None, module: Path) -> Protection:
        """For a line in the project's module at that path."""
        return max(self._direct(claim, guard, Protection.FULL), self._of_users(module.name, module, claim))

    def _direct(self, claim: Claim, guard: Guard | None, catch_all: Protection) -> Protection:
        found = Protection.NONE
        while guard and found < Protection.FULL:
            found = max(
                found, min(_by_try(claim, guard, catch_all), Protection.PERHAPS if guard.gives_up else Protection.FULL)
            )
            if guard.test:
                found = max(found, self._by_test(claim, guard, guard.test))
            if guard.definition:
                found = max(found, self._of_users(guard.definition, guard.scope, claim))
            guard = guard.outer
        return found

    def _of_users(self, name: str, home: CodeScope | Path, claim: Claim) -> Protection:
        """A function, class or module is as safe as the least safe of the places that use it.

        `home` is the scope that defines it or, for a module, its path.
        """
        if (key := (name, home, claim)) not in self._users:
            self._users[key] = Protection.NONE  # Meanwhile, for those that use each other.
            found, is_used = None, False
            for reference in self._references.get(name, ()):
                if (means_it := self._means(reference, name, home)) is False:
                    continue
                is_used = is_used or bool(means_it)
                here = self._direct(claim, reference.guard, Protection.PERHAPS)
                if not (found := here if found is None else min(found, here)):
                    break
            self._users[key] = min(found or Protection.NONE, Protection.FULL if is_used else Protection.PERHAPS)
        return self._users[key]

    def _means(self, reference: Reference, name: str, home: CodeScope | Path) -> bool | None:
        """None if reading cannot tell."""
        source, scope = reference.source, reference.scope
        if isinstance(source, ImportedName):
            meanings = [self._resolver.imported(each, scope.path) for each in (source._replace(name=name), source)]
        else:
            meanings = [self._resolver.meaning(source, scope)]
        if isinstance(home, Path):
            return OwnModule(home) in meanings
        if isinstance(meant := meanings[0], CodeScope):
            # A call of another class's method may reach this one, which overrides it.
            return meant.parent is home or (None if home.is_class else False)
        return None if meant is None else False

    def _by_test(self, claim: Claim, guard: Guard, test: ast.expr) -> Protection:
        asking = self._conditions.asking(test, guard.scope)
        needed = {*claim.name.split(".")[0 if claim.bases or claim.is_guess else 1 :], *claim.keywords}
        may_ask = asking.release or asking.anything_of or asking.looks_into or guard.left_by
        is_named = bool(may_ask) and not needed.isdisjoint(asking.words)
        if is_named or claim.root in asking.tried or is_constant(test, False):
            return Protection.FULL
        # A check for a least version at the top of a file says nothing about all that follows it.
        if guard.left_by == "raise":
            return Protection.NONE
        if asking.versions_of and claim.root not in asking.versions_of and not claim.is_guess:
            return Protection.PERHAPS
        if asking.release or (asking.anything_of and not guard.left_by):
            return Protection.FULL
        return Protection.PERHAPS if asking.perhaps else Protection.NONE


def _by_try(claim: Claim, guard: Guard, catch_all: Protection) -> Protection:
    if _ERRORS.get(claim.kind) in guard.catches:
        return Protection.FULL
    found = catch_all if _CATCH_ALL.intersection(guard.catches) else Protection.NONE
    if not _CATCH_IMPORTS.intersection(guard.catches):
        return found
    # A `try` around an import usually holds the first uses of what it imports too.
    is_tried = guard.attempt is not None and claim.root in packages_tried(guard.attempt)
    return Protection.FULL if claim.is_import or claim.is_guess or is_tried else max(found, Protection.PERHAPS)
