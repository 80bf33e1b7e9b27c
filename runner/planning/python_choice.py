"""Which Python a release gets: 3.11 where it fits, else the nearest minor version. Never which ones are installed."""

from collections.abc import Sequence

from packaging import tags

from repro.registry.model import Recipe, Release, python_fits
from repro.runner.uv import MINORS

_SYSTEM_IN_TAGS = {"linux": "linux", "darwin": "macosx", "win32": "win"}
_MACHINE_IN_TAGS = {"arm64": ("arm64", "universal2"), "x86_64": ("x86_64", "intel", "universal")}


def python_candidates(recipe: Recipe, pinned: Sequence[Release], platform: str) -> list[str]:
    """Best first. Those for which every pinned release has its wheel come before those that need a build."""
    if recipe.python:
        return [recipe.python]
    required = [release.requires_python for release in pinned]
    allowed = [
        minor for minor in MINORS if recipe.allows_python(minor) and all(python_fits(r, minor) for r in required)
    ]
    with_wheels = [minor for minor in allowed if not any(prefers_another(pin, minor, platform) for pin in pinned)]
    return with_wheels or allowed


def prefers_another(release: Release, minor: str, platform: str) -> bool:
    """Whether it has no wheel for this Python, but has one for another that we can use."""
    return not has_wheel(release, minor, platform) and any(has_wheel(release, other, platform) for other in MINORS)


def has_wheel(release: Release, minor: str, platform: str) -> bool:
    version = (3, int(minor.partition(".")[2]))
    abi = f"cp3{version[1]}" + ("m" if version < (3, 8) else "")
    supported = (
        *tags.cpython_tags(version, [abi], ["any"]),
        *tags.compatible_tags(version, f"cp3{version[1]}", ["any"]),
    )
    interpreters = {(tag.interpreter, tag.abi) for tag in supported}
    return any(
        (tag.interpreter, tag.abi) in interpreters and runs_on(tag.platform, platform)
        for text in release.wheel_tags
        if text.count("-") == 2
        for tag in tags.parse_tag(text)
    )


def runs_on(wheel_platform: str, platform: str) -> bool:
    system, machine, *libc = platform.split("-")
    return wheel_platform == "any" or (
        _SYSTEM_IN_TAGS.get(system, system) in wheel_platform
        and any(name in wheel_platform for name in _MACHINE_IN_TAGS.get(machine, (machine,)))
        and ("musl" in wheel_platform) == (system == "linux" and not "".join(libc).startswith("glibc"))
    )
