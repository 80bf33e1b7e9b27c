"""Environment variables that a user passes on to probes."""

import os
import re
from collections.abc import Iterable, Mapping

from repro.registry.errors import InputError
from repro.registry.util import digest_of, without_credentials

_SECRET_NAME = re.compile(r"(?i)TOKEN(?!IZ)|SECRET|PASSW|CREDENTIAL|(^|_)(API)?(KEY|AUTH|PASS|PWD|PAT)($|_)")
_OPAQUE = re.compile(r"[\w+=-]{16,}")
_OURS = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "PYTHONPYCACHEPREFIX", "REPRO_REPORT", "REPRO_ARTIFACT")


def passed_variables(names: Iterable[str]) -> dict[str, str]:
    for name in (names := list(names)):
        if "=" in name:
            name = name.partition("=")[0]
            raise InputError(
                "--pass-env takes a name alone.", f"Set {name} in your shell, then give --pass-env {name}."
            )
        if name in _OURS:
            raise InputError(f"repro sets {name} for each probe itself.", "Give a script its modules with --include.")
        if name not in os.environ:
            raise InputError(f"--pass-env {name}: that variable is not set.")
    return {name: os.environ[name] for name in names}


def secret_values(variables: Mapping[str, str]) -> list[str]:
    """What to keep out of the evidence: known secrets, and whatever looks like one."""
    return [value for name, value in variables.items() if _is_secret(name, value) or _OPAQUE.fullmatch(value)]


def settings_digest(variables: Mapping[str, str]) -> str:
    """Another setting is another question. Of a secret not even a digest is stored."""
    settings = {name: value for name, value in variables.items() if not _is_secret(name, value)}
    return digest_of(settings) if settings else ""


def _is_secret(name: str, value: str) -> bool:
    return _SECRET_NAME.search(name) is not None or without_credentials(value) != value
