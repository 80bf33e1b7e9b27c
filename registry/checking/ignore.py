"""What a project has decided not to be stopped by: cases, each with its reason, and files."""

from collections.abc import Iterable
from pathlib import Path

from repro.registry.errors import InputError
from repro.registry.util import read_toml

_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "environment.yml", ".git")
_EXAMPLE = 'Write it like this:\n[tool.repro.ignore]\nbf16-cache-drift = "We generate in float32."'


def project_file(folder: Path) -> Path | None:
    """The nearest pyproject.toml at or above `folder`, within its repository."""
    for above in (folder, *folder.parents):
        if (above / "pyproject.toml").is_file():
            return above / "pyproject.toml"
        if (above / ".git").exists():
            break
    return None


def is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in _PROJECT_MARKS)


def read_ignored(path: Path) -> dict[str, str]:
    """The file's [tool.repro.ignore] table."""
    table = _setting(path, "ignore", {})
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.repro.ignore: expected a table of case ids and reasons.", _EXAMPLE)
    for case_id, reason in table.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"{path}: tool.repro.ignore.{case_id}: expected a reason, as text.", _EXAMPLE)
    return table


def read_excluded(path: Path) -> list[str]:
    """The file's `exclude` list in [tool.repro]."""
    patterns = _setting(path, "exclude", [])
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
        example = 'Write it like this:\n[tool.repro]\nexclude = ["legacy/", "*_pb2.py"]'
        raise InputError(f"{path}: tool.repro.exclude: expected a list of patterns.", example)
    return patterns


def _setting(path: Path, name: str, default: object) -> object:
    table: object = read_toml(path)
    for key, absent in (("tool", {}), ("repro", {}), (name, default)):
        table = table.get(key, absent) if isinstance(table, dict) else None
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
