"""One query to uv's resolver."""

import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import tomli_w

from repro.registry.util import parse_requirement
from repro.runner.index.releases import LIST_LIFETIME, ReleaseFinder
from repro.runner.uv import (
    BUILD_TOOLS_DATE,
    OLDEST_TOOLS,
    OLDEST_TOOLS_PYTHONS,
    Pythons,
    Refusal,
    Uv,
    cutoff_arguments,
    torch_arguments,
)


@dataclass(frozen=True)
class Query:
    requirements: Sequence[str]
    constraints: Sequence[str]
    python: str
    cutoff: datetime
    exceptions: Mapping[str, datetime | None] = field(default_factory=dict)
    """Packages with a cutoff of their own; None for none at all."""
    overrides: Sequence[str] = ()
    """They win over what packages declare that they need."""
    preferred: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [parse_requirement(text).name for text in self.requirements]

    @property
    def from_files(self) -> set[str]:
        """The packages that are constrained to one file."""
        return {wanted.name for wanted in map(parse_requirement, self.constraints) if wanted.url}

    def excepting(self, exceptions: Mapping[str, datetime | None]) -> "Query":
        return replace(self, exceptions={**exceptions, **self.exceptions})


@dataclass(frozen=True)
class Resolution:
    packages: dict[str, str]
    download_bytes: dict[str, int]
    without_wheel: tuple[str, ...]
    sources: dict[str, str] = field(default_factory=dict)


class Resolver:
    def __init__(self, uv: Uv, releases: ReleaseFinder, target_platform: str | None) -> None:
        self.uv = uv
        self._pythons = Pythons(uv, uv.stop)
        self._releases = releases
        self._target_platform = target_platform
        self._refreshed: set[str] = set()

    def resolve(self, query: Query) -> Resolution | Refusal:
        # A cached page may be an hour old, which matters only when the cutoff is younger than that.
        recent = datetime.now(UTC) - query.cutoff < LIST_LIFETIME
        stale = recent and not self._refreshed.issuperset(query.names)
        answer = self._ask(query, ["--refresh"] if stale else [])
        if stale and isinstance(answer, Resolution):
            self._refreshed.update(query.names, answer.packages)
        if isinstance(answer, Refusal) and answer.build_failed:
            answer = self._with_other_tools(query, answer)
        if isinstance(answer, Refusal) and (missing := sorted(answer.missing - answer.too_new - query.from_files)):
            # To uv, a stale or junk page looks like a package without that version. Our own reading raises on junk.
            for package in missing:
                self._releases.listed(package, refresh=True)
            answer = self._ask(query, [f"--refresh-package={package}" for package in missing])
        return answer

    def _with_other_tools(self, query: Query, refusal: Refusal) -> Resolution | Refusal:
        if query.cutoff < BUILD_TOOLS_DATE:
            # The build tools of an old date do not run on today's Pythons.
            query = query.excepting(dict.fromkeys(("setuptools", "wheel"), BUILD_TOOLS_DATE))
            answer = self._ask(query, [])
            if not (isinstance(answer, Refusal) and answer.build_failed):
                return answer
            refusal = answer
        # The oldest tools need distutils, which our own Python may lack.
        builder = next(filter(None, map(self._pythons.installed, OLDEST_TOOLS_PYTHONS)), None)
        answer = self._ask(query, [], oldest_tools_on=builder.path) if builder else refusal
        return refusal if isinstance(answer, Refusal) and answer.build_failed else answer

    def _ask(self, query: Query, refresh: Sequence[str], oldest_tools_on: Path | None = None) -> Resolution | Refusal:
        locked = [{"name": name, "version": version} for name, version in query.preferred.items()]
        answer = self.uv.run(
            *("pip", "compile", "requirements.in", "--format=pylock.toml"),
            *("--constraints=constraints.txt", "--overrides=overrides.txt"),
            # uv keeps the versions in an output file that exists already.
            *(["--output-file=pylock.toml"] if query.preferred else []),
            # A bare minor version would mean its first patch, and shut out packages that require a later one.
            *(f"--python={oldest_tools_on or sys.executable}", f"--python-version={query.python}.99"),
            *([OLDEST_TOOLS] if oldest_tools_on else []),
            *([f"--python-platform={self._target_platform}"] if self._target_platform else []),
            *cutoff_arguments(query.cutoff, query.exceptions),
            *torch_arguments(self.uv.settings, query.names),
            *([] if self.uv.settings.offline else refresh),
            files={
                "requirements.in": "\n".join(query.requirements),
                "constraints.txt": "\n".join(query.constraints),
                "overrides.txt": "\n".join(query.overrides),
                "pylock.toml": tomli_w.dumps({"lock-version": "1.0", "created-by": "repro", "packages": locked}),
            },
        )
        if isinstance(answer, Refusal):
            return answer
        entries = tomllib.loads(answer).get("packages", [])
        files = {entry["name"]: (entry.get("wheels") or [entry.get("sdist", {})])[0] for entry in entries}
        return Resolution(
            packages={entry["name"]: entry.get("version", "0") for entry in entries},
            download_bytes={name: file["size"] for name, file in files.items() if "size" in file},
            without_wheel=tuple(entry["name"] for entry in entries if "sdist" in entry and not entry.get("wheels")),
        )
