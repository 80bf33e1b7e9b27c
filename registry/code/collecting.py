"""From the mentions in a project to the claims that it makes."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from repro.registry.api.signatures import CallForm, spell_parameters
from repro.registry.api.syntax import Function, called_name
from repro.registry.code.claims import Claim, CodePlace, Use
from repro.registry.code.guards import Guards, Protection
from repro.registry.code.modules import module_path
from repro.registry.code.resolving import ExpressionResolver
from repro.registry.code.scopes import CodeScope, ImportedName, Mention
from repro.registry.code.silencing import reasons_in
from repro.registry.code.sources import CodeCell
from repro.registry.code.values import Inherited, Meaning, Named
from repro.registry.code.walking import Walked

_KEEP_PARAMETERS = {"override", "no_grad", "inference_mode", "wraps", "classmethod", "final", "abstractmethod"}


class _Site(NamedTuple):
    claim: Claim
    node: ast.AST
    mention: Mention
    firm: bool
    spelling: str = ""


class UseCollector:
    def __init__(self, walked: Walked, resolver: ExpressionResolver) -> None:
        self._walked = walked
        self._resolver = resolver
        self._guards = Guards(resolver, walked.references)
        owners = ((self._meaning(mention.node, mention), leaf) for mention, leaf in walked.patches)
        self._patched = {f"{owner.dotted}.{leaf}" for owner, leaf in owners if isinstance(owner, Named)}
        # A whole package is put there only as a stand-in for tests or documentation.
        self._supplied = [module for module in walked.supplied_modules if "." in module]
        self._classes = dict(walked.classes)
        self._reasons = cache(reasons_in)
        self._sites: defaultdict[Claim, list[_Site]] = defaultdict(list)
        for site in self._all_sites():
            self._sites[site.claim].append(site)
        self.claims = [claim for claim in self._sites if not _is_about_python(claim)]
        """Guarded or not."""

    def _all_sites(self) -> Iterator[_Site]:
        for mention in self._walked.mentions:
            match mention.node:
                case ast.Import() | ast.ImportFrom() as node:
                    yield from self._import(node, mention)
                case ast.Call() as node:
                    yield from self._call(node, mention)
                case ast.Attribute() | ast.Name() as node:
                    yield from self._reference(node, mention)
        for scope in self._classes:
            yield from self._overrides(scope)

    def _meaning(self, node: ast.AST, mention: Mention) -> Meaning | None:
        return self._resolver.meaning(node, mention.scope, mention.order)

    def _import(self, node: ast.Import | ast.ImportFrom, mention: Mention) -> Iterator[_Site]:
        for alias in node.names:
            source = (
                ImportedName(alias.name)
                if isinstance(node, ast.Import)
                else ImportedName(node.module or "", node.level)
            )
            if isinstance(self._resolver.imported(source, mention.scope.path), Named):
                is_module = isinstance(node, ast.Import) or alias.name == "*"
                claim = (
                    Claim("module", source.module) if is_module else Claim("import", f"{source.module}.{alias.name}")
                )
                yield _Site(claim, alias, mention, True)

    def _reference(self, node: ast.Attribute | ast.Name, mention: Mention) -> Iterator[_Site]:
        meaning = (
            self._resolver.starred(node, mention.scope) if isinstance(node, ast.Name) else self._meaning(node, mention)
        )
        # What the project itself binds is reported where it binds it.
        if isinstance(node, ast.Name) or not self._resolver.bindings(node, mention.scope, mention.order):
            for claim, firm in self._subject(meaning, node, mention):
                yield _Site(claim, node, mention, firm)

    def _subject(self, meaning: Meaning | None, node: ast.expr, mention: Mention) -> Iterator[tuple[Claim, bool]]:
        given = self._walked.given_attributes
        if isinstance(meaning, Named):
            yield Claim("name", meaning.dotted), meaning.firm
        elif isinstance(meaning, Inherited):
            claim = Claim("name", meaning.leaf, meaning.bases, meaning.exact, on_instance=meaning.on_instance)
            is_super = called_name(getattr(node, "value", None)) == "super"
            yield claim, meaning.firm and (is_super or meaning.leaf not in given)
        elif meaning is None and isinstance(node, ast.Attribute) and node.attr not in given:
            # A single word, such as `encode`, is a method of a thousand classes.
            is_particular = "_" in node.attr.strip("_")
            if is_particular and self._meaning(node.value, mention) is None:
                yield Claim("name", node.attr, exact=False), False

    def _call(self, node: ast.Call, mention: Mention) -> Iterator[_Site]:
        function, form, own_fields = node.func, CallForm.of(node), None
        if called_name(node) == "partial" and form.positional and not form.more_positional:
            function, form = node.args[0], CallForm(form.positional - 1, form.keywords, True, True)
        called = self._meaning(function, mention)
        if isinstance(called, CodeScope) and called.is_class:
            own = [base for base in self._resolver.lineage(called) if isinstance(base, CodeScope)]
            if any(getattr(base.node, "decorator_list", ()) for base in own):
                own_fields = frozenset(name for base in own for name in base.bindings)
            called = self._resolver.inherited(self._resolver.lineage(called), "__init__")
        for claim, firm in self._subject(called, function, mention):
            is_constructor = isinstance(called, Inherited) and called.leaf == "__init__" and called.firm
            claim = claim._replace(kind="call", form=form, own_fields=own_fields)
            yield _Site(claim, node, mention, firm or is_constructor)

    def _overrides(self, own: CodeScope) -> Iterator[_Site]:
        lineage = self._resolver.lineage(own)
        if not any(isinstance(base, Named) for base in lineage):
            return
        members = (member for base in lineage if isinstance(base, CodeScope) for member in base.bindings.items())
        replaced = frozenset(name for name, bindings in members if not getattr(bindings[-1].source, "passes_on", False))
        # Those of the project that also have it do not change how the other package calls it.
        foreign = [base for base in lineage if not isinstance(base, CodeScope)]
        # A mixin's methods override only in a class that has the other package's base too.
        first = takewhile(lambda base: isinstance(base, CodeScope), lineage)
        mixins = [base for base in first if isinstance(base, CodeScope) and len(self._resolver.lineage(base)) == 1]
        methods = {name: (base, base.bindings[name]) for base in reversed([own, *mixins]) for name in base.bindings}
        for name, (holder, bindings) in methods.items():
            node = source.node if isinstance(source := bindings[-1].source, CodeScope) else None
            inherited = self._resolver.inherited(foreign, name)
            if isinstance(node, Function) and inherited and not name.endswith("__"):
                decorators = set(map(called_name, node.decorator_list))
                parameters = spell_parameters(node.args)
                is_static = "staticmethod" in decorators
                claim = Claim("override", name, inherited.bases, True, None, not is_static, parameters, replaced)
                is_firm = inherited.firm and decorators <= {*_KEEP_PARAMETERS, "staticmethod"}
                where = self._classes[holder]._replace(guard=bindings[-1].guard)
                yield _Site(claim, node, where, is_firm, f"{getattr(own.node, 'name', '')}.{name}")

    def uses_of(self, claim: Claim) -> list[Use]:
        """Those that nothing guards. Finding that out is slow, and matters for few claims."""
        sites = () if self._is_patched(claim) else self._sites[claim]
        return list(filter(None, map(self._use, sites)))

    def _use(self, site: _Site) -> Use | None:
        claim, node, mention, firm, spelling = site
        protection = self._guards.protection(claim, mention.guard, module_path(mention.scope.path))
        if protection is Protection.FULL:
            return None
        statement = mention.node if isinstance(node, ast.alias) else node
        named = (given for given in getattr(node, "keywords", ()) if given.arg)
        keywords = tuple((given.arg, self._place(given, statement, mention.cell)) for given in named)
        return Use(claim, self._place(node, statement, mention.cell), firm and not protection, keywords, spelling)

    def _place(self, node: ast.AST, statement: ast.AST, cell: CodeCell) -> CodePlace:
        """A comment on the first or the last line of a long statement is about all of it."""
        line, column = _position(node)
        reasons = self._reasons(cell)
        reason = next((reasons[number] for number in (line, *_lines_of(statement)) if number in reasons), None)
        return CodePlace(cell.path, cell.number, line, column + 1, reason or "", reason == "")

    def _is_patched(self, claim: Claim) -> bool:
        """Whether the project puts something of its own there."""
        names = [f"{base}.{claim.name}" for base in claim.bases] or [claim.name]
        names += [f"{name}.__init__" for name in names] if claim.kind == "call" else []
        if any(f"{name}.".startswith(f"{module}.") for name in names for module in self._supplied):
            return True
        return not self._patched.isdisjoint([*names, *(name.rpartition(".")[0] + ".*" for name in names)])


def _is_about_python(claim: Claim) -> bool:
    return not (claim.bases or claim.is_guess) and claim.root in sys.stdlib_module_names


def _position(node: ast.AST) -> tuple[int, int]:
    # In a chain of calls that is spread over lines, the attribute stands where its expression ends.
    named = node.func if isinstance(node, ast.Call) else node
    if isinstance(named, ast.Attribute) and named.end_lineno and named.end_lineno != named.lineno:
        return named.end_lineno, (named.end_col_offset or 0) - len(named.attr)
    return getattr(node, "lineno", 1), getattr(node, "col_offset", 0)


def _lines_of(node: ast.AST) -> tuple[int, int]:
    first = getattr(node, "lineno", 1)
    return first, max(node.body[0].lineno - 1, first) if isinstance(node, Function) else getattr(
        node, "end_lineno", first
    )
