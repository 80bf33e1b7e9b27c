"""Runs in a release's own environment: imports what each claim is about, and prints whether it exists.

Its argument is a JSON list of [kind, module, path, keyword]. It imports nothing of repro.
"""

import dis
import importlib
import inspect
import json
import sys
import types
import warnings
from collections.abc import Iterator
from typing import Any

MARK = "OBSERVED "


def has_name(module: str, path: str, keyword: str) -> bool:
    owner = importlib.import_module(module)
    if hasattr(owner, path):
        return True
    try:
        importlib.import_module(f"{module}.{path}")
    except ModuleNotFoundError as error:
        if error.name != f"{module}.{path}":
            raise
        return False
    return True


def has_member(module: str, path: str, keyword: str) -> bool:
    holder, _, leaf = path.rpartition(".")
    owner = resolve(module, holder)
    if hasattr(owner, leaf) or any(leaf in getattr(base, "__annotations__", ()) for base in owner.__mro__):
        return True
    # Most of these classes cannot be made without a model, so the compiled methods are asked what they set.
    return any(leaf in set_on_self(code) for base in owner.__mro__ for code in codes_of(base))


def takes_keyword(module: str, path: str, keyword: str) -> bool:
    function = resolve(module, path)
    inspect.signature(function)  # Raises for what is not a Python function.
    function = function.__init__ if inspect.isclass(function) else function
    named = inspect.signature(function).parameters.get(keyword)
    if named and named.kind in (named.POSITIONAL_OR_KEYWORD, named.KEYWORD_ONLY):
        return True
    # Only a call shows what a decorator accepts. Python rejects a keyword before it misses any argument.
    for instance in ([], [None]):
        try:
            function(*instance, **{keyword: None})
        except TypeError as error:
            if f"unexpected keyword argument '{keyword}'" in str(error) or "positional-only" in str(error):
                return False
        except Exception:  # The function's own code ran.
            pass
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def resolve(module: str, path: str) -> Any:
    found: Any = importlib.import_module(module)
    for leaf in path.split("."):
        found = getattr(found, leaf)
    if getattr(found, "is_dummy", False) or "dummy_" in getattr(found, "__module__", ""):
        raise ImportError("it stands in for something that needs another package")
    return found


def codes_of(owner: type) -> Iterator[types.CodeType]:
    for member in vars(owner).values():
        for function in (member, *(getattr(member, part, None) for part in ("fget", "fset", "func", "__func__"))):
            while isinstance(function, types.FunctionType):
                yield function.__code__
                function = getattr(function, "__wrapped__", None)


def set_on_self(code: types.CodeType, own: str = "") -> Iterator[str]:
    own = own or next(iter(code.co_varnames), "")
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for before, step in zip(steps, steps[1:]):  # noqa: B905, RUF007 (old releases run on old Pythons)
        loaded = before.argval[-1] if isinstance(before.argval, tuple) and before.argval else before.argval
        if step.opname == "STORE_ATTR" and loaded == own:
            yield step.argval
    if {"register_buffer", "register_parameter", "add_module", "setattr"} & set(code.co_names):
        yield from (constant for constant in code.co_consts if isinstance(constant, str))
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from set_on_self(inner, own)


def observe(kind: str, module: str, path: str, keyword: str) -> object:
    """True or False, or why this environment cannot show it."""
    try:
        return {"name": has_name, "member": has_member, "parameter": takes_keyword}[kind](module, path, keyword)
    except BaseException as error:  # Importing a script may even exit.
        return f"{type(error).__name__}: {error}"[:60]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    claims, sys.argv[1:] = json.loads(sys.argv[1]), []
    print("\n" + MARK + json.dumps([observe(*claim) for claim in claims]))
