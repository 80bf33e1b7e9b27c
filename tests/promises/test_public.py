"""A program written against a released version keeps working. Lines are added to these lists, and never changed."""

import dataclasses
import inspect
import pkgutil
from pathlib import Path

import pytest

from repro.cli.main import cli

NAMES = Path(__file__).with_name("public_names.txt").read_text().splitlines()
FLAGS = Path(__file__).with_name("flags.txt").read_text().splitlines()


def resolve(name):
    owner, _, member = name.rpartition(".")
    holder = pkgutil.resolve_name(owner)
    declared = dataclasses.fields(holder) if dataclasses.is_dataclass(holder) else ()
    if member in {field.name for field in declared} | set(getattr(holder, "model_fields", ())):
        return member
    return getattr(holder, member)


@pytest.mark.parametrize("line", NAMES, ids=lambda line: line.partition("(")[0])
def test_a_public_name_takes_what_it_took(line):
    name, parenthesis, parameters = line.partition("(")
    found = resolve(name)
    if not parenthesis:
        return
    released = inspect.signature(eval(f"lambda {parameters[:-1]}: None")).parameters
    now = {key: value for key, value in inspect.signature(found).parameters.items() if key != "self"}
    for position, (key, then) in enumerate(released.items()):
        assert then.default in (..., then.empty, now[key].default), f"the default of {key} changed"
        assert then.default is then.empty or now[key].default is not then.empty, f"{key} became required"
        if then.kind is then.POSITIONAL_OR_KEYWORD:
            assert (list(now)[position], now[key].kind) == (key, then.kind)
    assert [key for key in now.keys() - released.keys() if now[key].default is inspect.Parameter.empty] == []


@pytest.mark.parametrize("line", FLAGS, ids=lambda line: line.split()[0])
def test_a_command_has_its_flags(line):
    command, *flags = line.split()
    options = cli.get_command(None, command).params
    assert set(flags) - {flag for option in options for flag in option.opts + option.secondary_opts} == set()
