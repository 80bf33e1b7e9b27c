"""Which parts of an environment, as someone stated it, can be installed here."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from packaging.version import Version

from repro.registry.stated import LeftOut, StatedEnvironment
from repro.registry.util import counted
from repro.runner.events import Remark
from repro.runner.host.process import Stop, in_parallel
from repro.runner.index.releases import ReleaseFinder
from repro.runner.planning.python_choice import has_wheel
from repro.runner.uv import MINORS

_LOOKUPS_AT_ONCE = 8
_HARMLESS_LINES_SHOWN = 5


def on_the_index(
    stated: StatedEnvironment, replaced: Collection[str], finder: ReleaseFinder, platform: str, stop: Stop
) -> StatedEnvironment:
    left_out = [line for line in stated.left_out if line.package not in replaced]
    wanted = {name: version for name, version in stated.packages.items() if name not in replaced}
    names = [*wanted, *{line.package for line in left_out if line.package and line.requirement}]
    obstacles = dict(
        in_parallel(lambda name: _obstacle(finder, name, wanted.get(name), platform), names, _LOOKUPS_AT_ONCE, stop)
    )
    left_out = [
        replace(line, reason=why, requirement=None) if (why := obstacles.get(line.package or "")) else line
        for line in left_out
    ]
    left_out += [LeftOut(f"{name}=={wanted[name]}", why, package=name) for name in wanted if (why := obstacles[name])]
    packages = {name: version for name, version in wanted.items() if not obstacles[name]}
    python = stated.python if stated.python in MINORS else None
    if stated.python != python:
        left_out.append(LeftOut(f"Python {stated.python}", "not a Python that repro can use"))
    return replace(stated, packages=packages, python=python, left_out=tuple(left_out))


def _obstacle(finder: ReleaseFinder, name: str, version: str | None, platform: str) -> str | None:
    listed = finder.listed(name)
    if not listed.releases:
        return "the index has no such package"
    if version is None:
        return None
    release = listed.get(version)
    if release is None and not finder.index_unreachable:
        release = finder.listed(name, refresh=True).get(version)
    if release is None:
        is_snapshot = Version(version).is_devrelease
        return "a development build, which the index does not have" if is_snapshot else "the index has no such release"
    if not release.has_sdist and not any(has_wheel(release, minor, platform) for minor in MINORS):
        return "it has no build for this platform"
    return None


def remarks_on(stated: StatedEnvironment) -> Iterator[Remark]:
    python = f", Python {stated.python}" if stated.python else ""
    yield Remark(f"{stated.origin}: {counted(len(stated.packages), 'package')}{python}.")
    yield from (Remark(f"{stated.origin}: left out {line}", warning=True) for line in stated.uncertain)
    harmless = [line for line in stated.left_out if not line.doubtful]
    yield from (Remark(f"{stated.origin}: left out {line}") for line in harmless[:_HARMLESS_LINES_SHOWN])
    if rest := harmless[_HARMLESS_LINES_SHOWN:]:
        names = ", ".join(line.package or line.text.split()[0] for line in rest)
        yield Remark(f"{stated.origin}: also left out, as not installed from an index here: {names}")
    if builds := [f"{name} +{label}" for name, label in stated.builds.items() if name in stated.packages]:
        yield Remark(f"{stated.origin}: the index's own builds stand in for {', '.join(builds)}.")
