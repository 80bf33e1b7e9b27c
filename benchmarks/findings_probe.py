"""Runs in a real environment, without repro: tries each claim on standard input, and prints the errors."""

import ast
import functools
import importlib
import inspect
import json
import pkgutil
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from claims_probe import MARK

Claim = dict[str, Any]


def subject(claim: Claim) -> Any:
    if not claim["bases"]:
        return pkgutil.resolve_name(claim["name"])
    bases = list(map(pkgutil.resolve_name, claim["bases"]))
    return getattr(next((base for base in bases if hasattr(base, claim["name"])), bases[0]), claim["name"])


def import_name(claim: Claim) -> None:
    exec("from {} import {}".format(*claim["name"].rsplit(".", 1)))


def call(claim: Claim) -> None:
    """A real call with placeholders, since only that shows what a decorator accepts."""
    function, (count, keywords, more_positional, more_keywords) = subject(claim), claim["form"]
    if claim["bases"] and claim["on_instance"] and inspect.isfunction(function):
        static = inspect.getattr_static(pkgutil.resolve_name(claim["bases"][0]), claim["name"], None)
        count += not isinstance(static, staticmethod)
    try:
        function(*[None] * count, **dict.fromkeys(keywords))
    except TypeError as error:
        is_refused = any(
            words in str(error) for words in ("unexpected keyword", "positional argument", "multiple values")
        )
        is_incomplete = "missing" in str(error) and (more_positional or more_keywords)
        if is_refused and not is_incomplete and getattr(function, "__name__", "") in str(error):
            raise
    except Exception:  # The function's own code ran.
        pass


def override(claim: Claim) -> None:
    """Makes each call that the real base class makes, to a function with the override's parameters."""
    parameters = [word + "None" if word.endswith("=") else word for word in claim["own_parameters"].split(",")]
    function = eval(f"lambda {','.join(parameters)}: None")
    bound: Callable[..., None] = functools.partial(function, None) if claim["on_instance"] else function
    for node in calls_to(claim):
        bound(*[None] * len(node.args), **{given.arg: None for given in node.keywords if given.arg})


def calls_to(claim: Claim) -> Iterator[ast.Call]:
    for base in map(pkgutil.resolve_name, claim["bases"]):
        for name, method in inspect.getmembers(base, inspect.isfunction):
            if name not in claim["replaced"] and claim["name"] in inspect.unwrap(method).__code__.co_names:
                tree = ast.parse("if True:\n" + textwrap.indent(inspect.getsource(method), " "))
                calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
                yield from (node for node in calls if ast.unparse(node.func) == f"self.{claim['name']}")


def error_of(claim: Claim) -> str:
    tries = {"import": import_name, "name": subject, "call": call, "override": override}
    try:
        tries.get(claim["kind"], lambda claim: importlib.import_module(claim["name"]))(claim)
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:150]
    return ""


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("\n" + MARK + json.dumps(list(map(error_of, json.load(sys.stdin)))))
