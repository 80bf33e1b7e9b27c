"""Filling one virtual environment with exact packages."""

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


def install(
    uv: Uv,
    folder: Path,
    packages: Mapping[str, str],
    archives: Sequence[Archive],
    cutoff: datetime | None,
    before_download: Callable[[], None],
) -> Refusal | None:
    """Exactly these, whatever they declare that they need: a mix installs what no resolver would."""
    if not packages:
        return None
    from_files = {archive.name: archive.requirement for archive in archives}
    # `==1.1` would take 1.1+cpu over 1.1. That is wanted only of torch's own index, or where there is no plain 1.1.
    any_build = set(FROM_TORCH_INDEX if uv.settings.torch_backend else ())
    torch = torch_arguments(uv.settings, packages) if any_build & packages.keys() else []

    def attempt(*more: str) -> Refusal | None:
        requirements = "\n".join(
            from_files.get(name, f"{name}{'==' if name in any_build else '==='}{version}")
            for name, version in packages.items()
        )
        command = ("pip", "install", "--no-deps", f"--python={interpreter_of(folder)}", "-r", "requirements.txt")
        result = uv.run(*command, *torch, *more, files={"requirements.txt": requirements})
        return result if isinstance(result, Refusal) else None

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
