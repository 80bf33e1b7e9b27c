"""Environment variables that a user passes on to probes."""

import os
import re
from collections.abc import Iterable, Mapping

from repro.registry.errors import InputError
from repro.registry.filesystem import Home
from repro.registry.util import digest_of, folder_lock, read_text, without_credentials, write_atomically
from repro.registry.util.secrets import Secrecy, secrecy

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
    return [
        value
        for name, value in variables.items()
        if secrecy(name, value) is not Secrecy.SETTING or _OPAQUE.fullmatch(value)
    ]


def settings_digest(variables: Mapping[str, str]) -> str:
    """Another setting is another question. Of a credential not even a digest is stored."""
    settings = {}
    for name, value in variables.items():
        kind, public = secrecy(name, value), without_credentials(value)
        if kind is Secrecy.SETTING:
            settings[name] = value
        elif kind is Secrecy.DOUBTFUL:
            settings[name] = _salted(value)
        elif public not in (value, "<token>"):  # An address names a server as well as a password.
            settings[name] = _salted(public)
    return digest_of(settings) if settings else ""


def _salted(value: str) -> str:
    """The salt is never exported, so a weak password cannot be guessed from a key."""
    path = Home.locate().database.with_name("salt")
    with folder_lock(path.parent):
        if not path.exists():
            write_atomically(path, os.urandom(16).hex())
        return digest_of([read_text(path), value])
