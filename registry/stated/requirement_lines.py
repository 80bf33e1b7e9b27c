"""One line of a requirements file or of `pip freeze`."""

import re

from packaging.requirements import InvalidRequirement, Requirement

from repro.registry.stated.environment import Statements
from repro.registry.util import exact_version

NOT_FROM_AN_INDEX = "installed from a folder, a repository or an address, not from an index"

_LOCATION = re.compile(
    r"(?i)(-e|--editable)[\s=]+\S.*|((git|hg|svn|bzr)\+\S+|\.{1,2}([/\\\[]\S*)?|\S+\.(whl|tar\.gz))$"
)
_NAME_IN_LOCATION = re.compile(r"[#&]egg=([\w.-]+)|([A-Za-z][\w.]*)-\d[^/\\]*\.(?:whl|tar\.gz)$")
_OPTION = re.compile(r"(-[if]\s|--(no-|only-|prefer-|extra-|index-|find-|trusted-|require-|use-|pre\b|torch-))")


def without_comment(line: str) -> str:
    return re.sub(r"(^|\s)#.*|(^|\s)--(hash|config-settings)[= ]\S+|\s*\\$", "", line).strip()


def parsed(text: str) -> Requirement | None:
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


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


def take_option_or_location(found: Statements, text: str, line: int, name: str | None = None) -> bool:
    """`name` is the package that a comment above it named."""
    if _OPTION.match(text):
        found.leave_out(text, "an installer option", line, doubtful=False)
    elif _LOCATION.match(text):
        named = _NAME_IN_LOCATION.search(text)
        found.leave_out(text, NOT_FROM_AN_INDEX, line, (named[1] or named[2]) if named else name)
    else:
        return False
    return True
