"""The cases that a project has decided not to be stopped by, each with its reason."""

from collections.abc import Iterable
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.util import read_toml

_EXAMPLE = 'Write it like this:\n[tool.repro.ignore]\nbf16-cache-drift = "We generate in float32."'


def project_file(folder: Path) -> Path | None:
    """The nearest pyproject.toml at or above `folder`, within its repository."""
    for above in (folder, *folder.parents):
        if (above / "pyproject.toml").is_file():
            return above / "pyproject.toml"
        if (above / ".git").exists():
            break
    return None


def read_ignored(path: Path) -> dict[str, str]:
    """The file's [tool.repro.ignore] table."""
    table: object = read_toml(path)
    for key in ("tool", "repro", "ignore"):
        table = table.get(key, {}) if isinstance(table, dict) else None
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.repro.ignore: expected a table of case ids and reasons.", _EXAMPLE)
    for case_id, reason in table.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"{path}: tool.repro.ignore.{case_id}: expected a reason, as text.", _EXAMPLE)
    return table


def parse_ignored(given: Iterable[str]) -> dict[str, str]:
    """From texts such as `bf16-cache-drift=We generate in float32.`"""
    ignored = {}
    for text in given:
        case_id, _, reason = (part.strip() for part in text.partition("="))
        if not reason:
            raise InputError(
                f"Ignoring {case_id} needs a reason.", f"Write it like --ignore '{case_id}=not used here'."
            )
        ignored[case_id] = reason
    return ignored
