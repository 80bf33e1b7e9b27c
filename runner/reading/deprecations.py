"""Deprecations, as decorators and warnings announce them."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from repro.registry.api.facts import OldKeyword
from repro.registry.api.syntax import (
    Place,
    called_name,
    keyword_value,
    mentions,
    names_in,
    string,
    strings_in,
)

_VERSION = re.compile(r"v?(\d+(?:\.\d+){0,2})")
_ANNOUNCED = re.compile(
    r"(?is)\b(?:removed?|dropped|deleted|unsupported|no longer (?:be )?supported)\b[^.\d]{0,60}?"
    r"\b(?:in|from|starting|with)\b[^.\d]{0,40}?\bv?(\d+(?:\.\d+){0,2})\b"
)
_ABOUT_KEYWORDS = re.compile(r"(?i)(?=.*(deprecat|renam|legacy|alias))(?=.*(arg|param|keyword|interface))")
_WARNINGS = {"warn", "warning", "warning_once", "deprecate"}
_REPLACEMENT_KEYWORDS = ("new_name", "new", "new_arg_name")


def announced(call: ast.AST) -> str:
    """The release that is to remove something; empty if none is named."""
    arguments = call.args if isinstance(call, ast.Call) else []
    # A bare version is as often the release that deprecated it, so only known ways of writing it count.
    given = [keyword_value(call, name) for name in ("removed_in", "remove_in", "removal_version")]
    if called_name(call) == "deprecate":
        given += arguments[1:2]
    elif called_name(call).lstrip("_").startswith("deprecate_"):
        given.append(keyword_value(call, "version"))
    stated = (_VERSION.fullmatch(string(node) or "") for node in given)
    found = next(filter(None, stated), None) or _ANNOUNCED.search(" ".join(strings_in(call)))
    return found[1] if found else ""


def deprecated_by(decorators: Sequence[ast.expr]) -> str | None:
    for decorator in decorators:
        name = called_name(decorator)
        if "deprecat" in name.lower() and not _ABOUT_KEYWORDS.match(name) and "positional" not in name:
            return announced(decorator)
    return None


def keywords_kept_by(decorators: Sequence[ast.expr]) -> Iterator[OldKeyword]:
    for decorator in decorators:
        if isinstance(decorator, ast.Call) and _ABOUT_KEYWORDS.match(called_name(decorator)):
            stated = (string(keyword_value(decorator, name)) for name in _REPLACEMENT_KEYWORDS)
            replacement = next(filter(None, stated), "")
            names = [name for name in names_in(decorator) if name != replacement and not _VERSION.fullmatch(name)]
            yield from (OldKeyword(name, announced(decorator), replacement) for name in names)


def warning_in(node: ast.stmt) -> tuple[ast.Call, str] | None:
    """The call and its text, if the statement warns of a deprecation."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and called_name(node.value) in _WARNINGS:
        text = " ".join(strings_in(node.value))
        if "deprecat" in text.lower() or called_name(node.value) == "deprecate":
            return node.value, text
    return None


def deprecates_owner(text: str, place: Place, name: str) -> bool:
    """Whether a warning is about the function, class or module in which it stands."""
    about_it = mentions(text, name) or re.search(r"(?i)\bthis (function|method|class|module)\b", text)
    return bool(about_it) and not place.conditional and not re.search(r"(?i)\b(argument|parameter|kwarg)", text)


def deprecated_keywords(call: ast.Call, text: str, place: Place, keywords: Collection[str]) -> Iterator[OldKeyword]:
    """Those that the nearest test asks about, and that the warning calls deprecated."""
    subject = text if called_name(call) == "deprecate" else text[: text.lower().index("deprecat")]
    tested = ast.unparse(place.tests[-1]) if place.tests else ""
    names = [name for name in keywords if mentions(tested, name) and mentions(subject, name)]
    # A test of two keywords, or for one value, deprecates only that use.
    if len(names) == 1 and not re.search(r"==|\bin [(\[{]|isinstance| is None|^not ", tested):
        yield OldKeyword(names[0], announced(call))
