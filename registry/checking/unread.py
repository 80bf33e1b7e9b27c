"""Which of the lines that could not be read keep a gate from passing."""

import re
from collections.abc import Set

from packaging.utils import canonicalize_name

from repro.registry.stated import LeftOut, StatedEnvironment


def unread_lines(
    before: StatedEnvironment, after: StatedEnvironment, relevant: Set[str], asked: Set[str]
) -> tuple[LeftOut, ...]:
    """`relevant` are the packages that some case concerns, and `asked` those whose new version is given directly."""
    old, new = (
        [line for line in side.left_out if _is_unread(line) and line.package not in asked] for side in (before, after)
    )
    unchanged = {line.text for line in old} & {line.text for line in new}
    # A line that is the same on both sides moves nothing, unless its content lies elsewhere.
    changing = [line for line in (*old, *new) if line.unread == "reference" or line.text not in unchanged]
    return tuple(line for line in dict.fromkeys(changing) if _may_concern(line, relevant))


def _is_unread(line: LeftOut) -> bool:
    """An address with no name, such as git+https://…, does not even say which package it is."""
    return line.unread is not None or (line.doubtful and line.package is None)


def _may_concern(line: LeftOut, relevant: Set[str]) -> bool:
    words = {canonicalize_name(word) for word in re.findall(r"[A-Za-z][\w-]*", line.text)}
    could_be_any = line.package is None and line.doubtful and line.unread is not None
    return line.package in relevant or not relevant.isdisjoint(words) or could_be_any
