"""One line of a requirements file or of `pip freeze`."""

import re
from collections.abc import Callable

from packaging.requirements import InvalidRequirement, Requirement

from repro.registry.stated.environment import Statements, Unread
from repro.registry.util import exact_version

NOT_FROM_AN_INDEX = "installed from a folder, a repository or an address, not from an index"

Include = Callable[[str], bool]
"""Reads the files that a name or a glob stands for, and says whether it could."""

_PIP_SAYS = ("[notice]", "WARNING:", "DEPRECATION:")
_INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[\s=]*(\S.*)")
_LOCATION = re.compile(
    r"(?i)(-e|--editable)[\s=]+\S.*|((git|hg|svn|bzr)\+\S+|\.{1,2}([/\\\[]\S*)?|\S+\.(whl|tar\.gz))$"
)
_NAME_IN_LOCATION = re.compile(r"[#&]egg=([\w.-]+)|([A-Za-z][\w.]*)-\d[^/\\]*\.(?:whl|tar\.gz)$")
_OPTION = re.compile(r"(-[if]\s|--(no-|only-|prefer-|extra-|index-|find-|trusted-|require-|use-|pre\b|torch-))")


def without_comment(line: str) -> str:
    return re.sub(r"(^|\s)#.*|(^|\s)--(hash|config-settings)[= ]\S+|\s*\\$", "", line).strip()


def parsed(text: str) -> Requirement | None:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    # `2.2.0` and `torch-2.3.1` are valid names, but nobody means them as such.
    return None if not requirement.specifier and re.search(r"(^|-)v?\d+\.\d", requirement.name) else requirement


def take_line(found: Statements, text: str, line: int | None, include: Include) -> None:
    """For a place where nothing but a line of a requirements file may stand."""
    text = without_comment(text)
    if not text or take_include(found, text, line, include) or take_option_or_location(found, text, line):
        return
    if requirement := parsed(text):
        take_requirement(found, requirement, text, line)
    else:
        note_not_understood(found, text, line)


def note_not_understood(found: Statements, text: str, line: int | None) -> None:
    named = re.match(r"""["']?([A-Za-z][\w.-]*?)(?:\[.*\])?(?:\s*[=<>~^@!]|\s*:(?!/)|[\s-]+v?\d)""", text)
    doubtful = bool(re.search(r"[\d/=]", text)) and not text.startswith(_PIP_SAYS)
    unread: Unread = "reference" if named and re.search(r"\$\{?\w|\{\{", text) else "line"
    found.cannot_read(text, line=line, name=named[1] if named else None, doubtful=doubtful, unread=unread)


def take_include(found: Statements, text: str, line: int | None, include: Include) -> bool:
    """A constraint counts as a requirement: whether another package pulls it in cannot be told without resolving."""
    if name := included_by(text):
        follow(found, name, text, line, include)
    return name is not None


def included_by(text: str) -> str | None:
    """The file that a line with -r or -c names."""
    included = _INCLUDE.fullmatch(text)
    return included[2].strip("'\"").removeprefix("file:") if included else None


def follow(found: Statements, name: str, text: str, line: int | None, include: Include) -> None:
    if not include(name):
        found.cannot_read(text, "that file cannot be read", line, unread="reference")


def take_requirement(found: Statements, requirement: Requirement, text: str, line: int | None) -> None:
    if requirement.marker and not found.applies(requirement.marker):
        found.leave_out(text, found.elsewhere, line, requirement.name, doubtful=False)
    elif requirement.url:
        found.leave_out(text, NOT_FROM_AN_INDEX, line, requirement.name)
    elif requirement.name.lower() == "python":
        found.state_python(exact_version(requirement) or "")
    elif version := exact_version(requirement):
        found.pin(requirement.name, version, text, line)
    else:
        requirement.marker = None
        found.leave_out(text, "names no exact version", line, requirement.name, requirement=str(requirement))


def is_option(text: str) -> bool:
    return _OPTION.match(text) is not None


def location_in(text: str) -> str | None:
    """The folder, file or repository that a line names in place of a package."""
    return re.sub(r"^(-e|--editable)[\s=]+", "", text).strip("'\"") if _LOCATION.match(text) else None


def take_option_or_location(found: Statements, text: str, line: int | None, name: str | None = None) -> bool:
    """`name` is the package that a comment above it named."""
    if is_option(text):
        found.leave_out(text, "an installer option", line, doubtful=False)
    elif _LOCATION.match(text):
        named = _NAME_IN_LOCATION.search(text)
        found.leave_out(text, NOT_FROM_AN_INDEX, line, (named[1] or named[2]) if named else name)
    else:
        return False
    return True
