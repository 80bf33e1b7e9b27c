"""One query to uv's resolver."""

import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from repro.registry.util import parse_requirement
from repro.runner.index.releases import LIST_LIFETIME, ReleaseFinder
from repro.runner.uv import BUILD_TOOLS_DATE, Refusal, Uv, cutoff_arguments, torch_arguments


@dataclass(frozen=True)
class Query:
    requirements: Sequence[str]
    constraints: Sequence[str]
    python: str
    cutoff: datetime
    exceptions: Mapping[str, datetime | None] = field(default_factory=dict)
    """Packages with a cutoff of their own; None for none at all."""
    overriding: bool = False
    """Whether the constraints win over what packages declare that they need."""

    def excepting(self, exceptions: Mapping[str, datetime | None]) -> "Query":
        return replace(self, exceptions={**exceptions, **self.exceptions})


@dataclass(frozen=True)
class Resolution:
    packages: dict[str, str]
    download_bytes: dict[str, int]
    without_wheel: tuple[str, ...]


class Resolver:
    def __init__(self, uv: Uv, releases: ReleaseFinder, target_platform: str | None) -> None:
        self.uv = uv
        self._releases = releases
        self._target_platform = target_platform

    def resolve(self, query: Query) -> Resolution | Refusal:
        # A cached page may be an hour old, which matters only when the cutoff is younger than that.
        recent = datetime.now(UTC) - query.cutoff < LIST_LIFETIME
        answer = self._ask(query, ["--refresh"] if recent else [])
        if isinstance(answer, Refusal) and answer.build_failed and query.cutoff < BUILD_TOOLS_DATE:
            # The build tools of an old date do not run on today's Pythons.
            answer = self._ask(query.excepting(dict.fromkeys(("setuptools", "wheel"), BUILD_TOOLS_DATE)), [])
        if isinstance(answer, Refusal) and (missing := sorted(answer.missing - answer.too_new)):
            # To uv, a stale or junk page looks like a package without that version. Our own reading raises on junk.
            for package in missing:
                self._releases.listed(package, refresh=True)
            answer = self._ask(query, [f"--refresh-package={package}" for package in missing])
        return answer

    def _ask(self, query: Query, refresh: Sequence[str]) -> Resolution | Refusal:
        names = [parse_requirement(text).name for text in query.requirements]
        answer = self.uv.run(
            *("pip", "compile", "requirements.in", "--format=pylock.toml"),
            f"--{'overrides' if query.overriding else 'constraints'}=constraints.txt",
            # A bare minor version would mean its first patch, and shut out packages that require a later one.
            *(f"--python={sys.executable}", f"--python-version={query.python}.99"),
            *([f"--python-platform={self._target_platform}"] if self._target_platform else []),
            *cutoff_arguments(query.cutoff, query.exceptions),
            *torch_arguments(self.uv.settings, names),
            *([] if self.uv.settings.offline else refresh),
            files={
                "requirements.in": "\n".join(query.requirements),
                "constraints.txt": "\n".join(query.constraints),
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
