"""What a function accepts."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, Self

from repro.registry.api.facts import OldKeyword


class Parameter(NamedTuple):
    name: str
    required: bool
    by_position: bool
    by_keyword: bool


class CallForm(NamedTuple):
    """The arguments of a call."""

    positional: int
    keywords: tuple[str, ...] = ()
    more_positional: bool = False
    more_keywords: bool = False
    """Whether it has `*args`, and whether it has `**kwargs`."""

    @classmethod
    def of(cls, call: ast.Call) -> Self:
        plain = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
        keywords = tuple(sorted(given.arg for given in call.keywords if given.arg))
        return cls(len(plain), keywords, len(plain) < len(call.args), len(keywords) < len(call.keywords))

    def encode(self) -> str:
        stars = [mark for mark, given in (("*", self.more_positional), ("**", self.more_keywords)) if given]
        return ",".join([str(self.positional), *self.keywords, *stars])

    @classmethod
    def decode(cls, text: str) -> Self:
        count, *words = text.split(",")
        return cls(int(count), tuple(filter(str.isidentifier, words)), "*" in words, "**" in words)


class Misfit(NamedTuple):
    kind: Literal["keyword", "twice", "positional", "required"]
    """A keyword is unknown, or is also given by position; there are too many arguments; or one is missing."""
    subject: str
    """The parameter or, where there are too many, how many are taken."""


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    """With `self`, which Python's messages count too."""
    any_positional: bool = False
    any_keyword: bool = False
    takes: tuple[str, ...] = ()
    old_keywords: tuple[OldKeyword, ...] = ()
    foreign_bases: tuple[str, ...] = ()
    """Classes of other packages, from which a dataclass may have more fields."""

    @property
    def keywords(self) -> set[str]:
        """Those that it knows by name."""
        named = (parameter.name for parameter in self.parameters if parameter.by_keyword)
        return {*named, *self.takes, *(old.name for old in self.old_keywords)}

    @property
    def required(self) -> set[str]:
        return {parameter.name for parameter in self.parameters if parameter.required}

    @property
    def positional(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.by_position]

    def misfits(self, form: CallForm, bound: int = 0) -> list[Misfit]:
        """Why Python would refuse that call. `bound` is 1 where it passes the object or the class by itself."""
        given, positional = form.positional + bound, self.positional
        filled = {parameter.name for parameter in positional[:given]}
        old = {keyword.replacement for keyword in self.old_keywords if keyword.name in form.keywords}
        found = [
            Misfit("keyword", name) for name in form.keywords if name not in self.keywords and not self.any_keyword
        ]
        found += [Misfit("twice", p.name) for p in positional[:given] if p.by_keyword and p.name in form.keywords]
        if given > len(positional) and not self.any_positional:
            found.append(Misfit("positional", str(max(len(positional) - bound, 0))))
        for parameter in self.parameters:
            is_named = parameter.by_keyword and (form.more_keywords or parameter.name in (*form.keywords, *old))
            is_placed = parameter.name in filled or (parameter.by_position and form.more_positional)
            if parameter.required and not (is_named or is_placed):
                found.append(Misfit("required", parameter.name))
        return found

    def old_keyword(self, name: str) -> OldKeyword | None:
        return next((old for old in self.old_keywords if old.name == name), None)


@lru_cache(maxsize=4096)
def parse_signature(text: str) -> Signature:
    """From Python's own notation without annotations, defaults or spaces: `self,a,/,b=,*args,c=,**kwargs`."""
    words = text.split(",") if text else []
    by_keyword, by_position = "/" not in words, True
    parameters = []
    for word in words:
        if word == "/":
            by_keyword = True
        elif word.startswith("*"):
            by_position = False
        else:
            parameters.append(Parameter(word.rstrip("="), not word.endswith("="), by_position, by_keyword))
    return Signature(
        tuple(parameters),
        any_positional=any(word.startswith("*") and word[1:].isidentifier() for word in words),
        any_keyword=any(word.startswith("**") for word in words),
    )


def spell_parameters(arguments: ast.arguments, lenient: bool = False) -> str:
    """As `parse_signature` reads them. `lenient` is for a decorator that takes keyword-only arguments by position."""
    positional = [*arguments.posonlyargs, *arguments.args]
    required = len(positional) - len(arguments.defaults)
    words = [argument.arg + ("" if place < required else "=") for place, argument in enumerate(positional)]
    if arguments.posonlyargs:
        words.insert(len(arguments.posonlyargs), "/")
    if arguments.vararg or (arguments.kwonlyargs and not lenient):
        words.append("*args" if arguments.vararg else "*")
    defaults = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    words += [argument.arg + ("=" if default else "") for argument, default in defaults]
    return ",".join([*words, "**kwargs"] if arguments.kwarg else words)


def dataclass_parameters(fields_of_classes: Iterable[str]) -> tuple[Parameter, ...]:
    """Given the fields of each class, the furthest base first. A field that is declared again keeps its place."""
    fields = {field.name: field for text in fields_of_classes for field in parse_signature(text).parameters}
    return (Parameter("self", True, True, False), *sorted(fields.values(), key=lambda field: not field.by_position))
