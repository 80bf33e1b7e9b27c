"""What --hub gives a probe: the user's downloaded models, and their settings for reaching the Hugging Face Hub."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from repro.runner.probe.job import Job

OFFLINE = {"HF_HUB_OFFLINE": "1", "TRANSFORMERS_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
_SETTINGS = ("HF_HUB_", "HF_XET_", "HF_ENDPOINT")


@dataclass(frozen=True)
class Hub:
    cache: Path
    settings: dict[str, str]
    token: str | None = field(repr=False)

    def variables(self, cache: PurePath | None = None) -> dict[str, str]:
        """`cache` is where the probe sees the folder, if that is elsewhere. The token travels with the job instead.

        HF_HOME stays in the probe's scratch home: it holds processed data sets and code, which differ by release.
        """
        return self.settings | cache_variables(cache or self.cache)


def cache_variables(cache: PurePath) -> dict[str, str]:
    return dict.fromkeys(("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), str(cache))


def hub_for(job: Job) -> Hub | None:
    if job.hub_files and job.access.network:
        return Hub(job.hub_files, OFFLINE, None)
    return users_hub() if job.access.hub else None


def users_hub() -> Hub:
    """Found as huggingface_hub finds it. The cache folder may not exist yet."""
    home = _path("HF_HOME") or (_path("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"
    cache = _path("HF_HUB_CACHE") or _path("HUGGINGFACE_HUB_CACHE") or _path("TRANSFORMERS_CACHE") or home / "hub"
    token = os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN")
    with suppress(OSError, ValueError):
        token = token or (_path("HF_TOKEN_PATH") or home / "token").read_text(encoding="utf-8").strip()
    return Hub(cache, {name: value for name, value in os.environ.items() if name.startswith(_SETTINGS)}, token or None)


def _path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.expandvars(value)).expanduser().absolute() if value else None
