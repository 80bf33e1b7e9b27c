"""Package names, versions, and suggestions for misspelt ones."""

import difflib
import shlex
from collections.abc import Iterable
from functools import lru_cache

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from repro.registry.errors import InputError


def package_name(spelling: str) -> str:
    try:
        return canonicalize_name(spelling.strip(), validate=True)
    except InvalidName:
        raise InputError(f"{spelling!r} is not a package name.", _name_alone(spelling)) from None


def _name_alone(spelling: str) -> str | None:
    """The remedy for a requirement that stands where a name is wanted."""
    try:
        requirement = parse_requirement(spelling)
    except InputError:
        return None
    remedy = f"Give the name alone: {requirement.name}."
    if requirement.extras:
        extras = shlex.quote(f"{requirement.name}[{','.join(sorted(requirement.extras))}]")
        return f"{remedy} To install its extras too, add --with {extras}."
    return remedy


@lru_cache(maxsize=4096)
def parse_version(text: str) -> Version:
    try:
        return Version(text)
    except ValueError:  # InvalidVersion, or a number too long for int().
        raise InputError(f"{text!r} is not a version.", "Write it like 4.42.3.") from None


def parse_requirement(text: str) -> Requirement:
    """The requirement, with its name in canonical spelling."""
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        raise InputError(f"{text!r} is not a requirement.", "Write it like peft or peft==0.11.1.") from None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def exact_version(requirement: Requirement) -> str | None:
    """The version, if the requirement admits only one."""
    for clause in requirement.specifier:
        if clause.operator in ("==", "===") and not clause.version.endswith("*"):
            return clause.version
    return None


def did_you_mean(spelling: str, known: Iterable[str]) -> str | None:
    known = sorted(set(known))
    # Beside a name that is one slip away, looser ones are noise.
    close = difflib.get_close_matches(spelling.lower(), known, n=3, cutoff=0.9)
    close = close or difflib.get_close_matches(spelling.lower(), known, n=3, cutoff=0.65)
    close = close or [name for name in known if spelling.lower() in name][:3]
    return f"Did you mean {' or '.join(close)}?" if close else None


def same_release(one: str | None, other: str | None) -> bool:
    return one == other or (public_version(one) is not None and public_version(one) == public_version(other))


@lru_cache(maxsize=4096)
def public_version(stated: str | None) -> Version | None:
    """A build such as 2.3.1+cu121 is its release."""
    try:
        return Version(Version(stated or "").public)
    except InvalidVersion:
        return None
