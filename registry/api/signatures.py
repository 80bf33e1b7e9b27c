"""What a function accepts."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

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


def dataclass_parameters(fields_of_classes: Iterable[str]) -> tuple[Parameter, ...]:
    """Given the fields of each class, the furthest base first. A field that is declared again keeps its place."""
    fields = {field.name: field for text in fields_of_classes for field in parse_signature(text).parameters}
    return (Parameter("self", True, True, False), *sorted(fields.values(), key=lambda field: not field.by_position))
