"""Filling one virtual environment with exact packages."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from repro.registry.errors import HostFault
from repro.runner.environments.manifest import interpreter_of, site_packages_of
from repro.runner.index.bundle import Bundle, BundleLacks
from repro.runner.sources.archive import Archive
from repro.runner.uv import (
    BUILD_TOOLS_DATE,
    FROM_TORCH_INDEX,
    OLDEST_TOOLS,
    Refusal,
    Uv,
    cutoff_arguments,
    torch_arguments,
)

_LONGEST_INTERPRETER = 124
"""Older kernels read 127 bytes of a script's first line."""


def install(
    uv: Uv,
    folder: Path,
    python: Path,
    packages: Mapping[str, str],
    archives: Sequence[Archive],
    cutoff: datetime | None,
    before_download: Callable[[], None],
) -> Refusal | None:
    """Exactly these, whatever they declare that they need: a mix installs what no resolver would.

    `python` is the interpreter from which the environment in `folder` was made.
    """
    if not packages:
        return None
    from_files = {archive.name: archive.requirement for archive in archives}
    # `==1.1` would take 1.1+cpu over 1.1. That is wanted only of torch's own index, or where there is no plain 1.1.
    any_build = set(FROM_TORCH_INDEX if uv.settings.torch_backend else ())
    torch = torch_arguments(uv.settings, packages) if any_build & packages.keys() else []
    # uv starts each interpreter that is new to it, which takes as long as a small install. It knows the base one.
    through_base = os.name == "posix" and _fits_first_line(python)
    target = [f"--python={python}", f"--prefix={folder}"] if through_base else [f"--python={interpreter_of(folder)}"]

    def attempt(*more: str) -> Refusal | None:
        requirements = "\n".join(
            from_files.get(name, f"{name}{'==' if name in any_build else '==='}{version}")
            for name, version in packages.items()
        )
        command = ("pip", "install", "--no-deps", *target, "-r", "requirements.txt")
        result = uv.run(*command, *torch, *more, files={"requirements.txt": requirements})
        if isinstance(result, Refusal):
            return result
        if through_base:
            _redirect_commands(folder, python)
        return None

    if uv.settings.bundle:
        Bundle(uv.settings.bundle).require_wheels({name: packages[name] for name in packages.keys() - from_files})
        before_download()
        if refusal := attempt():
            raise BundleLacks(f"The bundle's wheels do not suit this Python or platform: {refusal.summary}")
        return None
    with suppress(HostFault):
        if attempt("--offline", "--no-build") is None:
            return None
    before_download()
    refusal = attempt()
    if refusal and refusal.missing and not uv.settings.offline:
        refusal = attempt(*(f"--refresh-package={name}" for name in refusal.missing))
    while refusal and (lacking := refusal.missing - any_build):
        any_build |= lacking
        refusal = attempt()
    if refusal and refusal.build_failed and cutoff and not uv.settings.dates_from:
        # Today's setuptools has dropped much that old sdists rely on.
        exempt = dict.fromkeys(packages)
        refusal = attempt(*cutoff_arguments(max(cutoff, BUILD_TOOLS_DATE), exempt))
    # If these fail too, the error of the newer tools is the more telling.
    if refusal and refusal.build_failed and attempt(OLDEST_TOOLS) is None:
        return None
    return refusal


def _fits_first_line(python: Path) -> bool:
    """Whether a script can name it after `#!`. Otherwise a shell has to start it."""
    return len(bytes(python)) <= _LONGEST_INTERPRETER and " " not in str(python)


def script_start(python: Path) -> str:
    """What makes a script run with that interpreter."""
    if _fits_first_line(python):
        return f"#!{python}"
    # A shell reads the second line and Python the rest, so the interpreter's path may have any length.
    return f"#!/bin/sh\n'''exec' {shlex.quote(str(python))} \"$0\" \"$@\"\n' '''"


def _redirect_commands(folder: Path, base: Path) -> None:
    """Makes the commands that start the base interpreter start the environment's, as uv would have written them."""
    own, theirs = interpreter_of(folder), b"#!" + bytes(base)
    for command in own.parent.iterdir():
        if command.is_symlink() or not command.is_file():
            continue
        with command.open("rb") as file:
            if file.read(len(theirs) + 1).rstrip() != theirs:
                continue
        content, mode = command.read_bytes(), command.stat().st_mode
        command.unlink()  # It may be a link into uv's cache.
        command.write_bytes(os.fsencode(script_start(own)) + content.removeprefix(theirs))
        command.chmod(mode)


def build_as_users_do(uv: Uv, requirement: str, python: Path) -> Refusal | None:
    """Unless it has a wheel. With today's tools, and without the cache, which may hold what older tools built."""
    command = ("pip", "install", "--no-deps", f"--python={python}", "--target=built", requirement)
    if not isinstance(uv.run(*command, "--dry-run", "--only-binary=:all:"), Refusal):
        return None
    built = uv.run(*command, "--no-cache")
    return replace(built, is_sought=True) if isinstance(built, Refusal) and built.build_failed else None


def link_layer(layer: Path, folder: Path, python: str) -> bool:
    """Makes the layer's packages appear in the environment. False, with nothing done, if their names collide."""
    ours = site_packages_of(folder, python)
    theirs = [
        entry
        for entry in site_packages_of(layer, python).iterdir()
        if not entry.name.startswith(("_virtualenv.", "__pycache__"))
    ]
    if any((ours / entry.name).exists() for entry in theirs):
        return False
    for entry in theirs:
        (ours / entry.name).symlink_to(entry)
    # A command such as torchrun must start this environment's interpreter, not the layer's.
    for command in (layer / "bin").iterdir():
        copy = folder / "bin" / command.name
        if command.is_file() and not copy.exists():
            copy.write_bytes(command.read_bytes().replace(bytes(interpreter_of(layer)), bytes(interpreter_of(folder))))
            copy.chmod(0o755)
    return True
