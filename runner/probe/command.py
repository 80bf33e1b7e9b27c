"""Runs a shell command in a probe, as if in a virtual environment into which the project is installed as editable.

The probe's real environment is shared with others, so the command gets an empty one of its own that sees the real
one's packages. This file runs on every Python from 3.6 on, and is part of the key of a command's results.
"""

import json
import os
import shlex
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import Any, NoReturn

CANNOT_TELL = 125
# Each refusal begins with "A probe", by which a search knows that no other release would do better.
OWN_ENVIRONMENT = "A probe cannot run {}, which makes an environment of its own. Give the command that it runs."
# `uv run pytest` means `pytest` here: the tool itself would put the locked versions back.
RUNNER = """[ "$1" = run ] || { echo "A probe cannot run $(basename "$0") $1. Use --with." >&2; exit 125; }
shift
while true; do
  case "$1" in
    --frozen|--locked|--no-sync|--active|--offline|--dev|--no-dev|--all-extras|--all-groups|-q|--quiet|--) shift ;;
    --extra=*|--group=*) shift ;;
    --extra|--group) shift 2 ;;
    -m|*.py) exec python "$@" ;;
    -*) echo "A probe cannot pass $1 to $(basename "$0") run. Give the command that it runs." >&2; exit 125 ;;
    *) exec "$@" ;;
  esac
done"""
MAKERS_OF_ENVIRONMENTS = ("tox", "nox", "hatch", "uvx", "pixi")
STAND_INS = {
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv"), RUNNER),
    **{name: f"echo '{OWN_ENVIRONMENT.format(name)}' >&2; exit 125" for name in MAKERS_OF_ENVIRONMENTS},
    **dict.fromkeys(("pip", "pip3"), "echo 'A probe has no pip: add packages with --with.' >&2; exit 125"),
}


def main() -> None:
    work = Path(__file__).resolve().parent
    orders = json.loads((work / "_repro_command.json").read_text(encoding="utf-8"))
    environment, used = work.parent / "venv", work.parent / "used"
    venv.EnvBuilder(symlinks=True).create(str(environment))
    install(environment, work, orders)
    add_commands(environment, orders["scripts"], used)
    restore_tree(work, environment, orders)
    command = " ".join([orders["command"], *map(shlex.quote, sys.argv[1:])])
    shell = [shutil.which("bash") or "/bin/sh", "-c", command]
    status = subprocess.call(shell, cwd=str(work / orders["folder"]), env=variables(environment, work, used))
    if 0 <= status < CANNOT_TELL and not used.exists():
        sys.stdout.write("\nA probe cannot judge a command that runs nothing from the environment under test.\n")
        status = CANNOT_TELL
    leave(status)


def install(environment: Path, work: Path, orders: "dict[str, Any]") -> None:
    packages = environment / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    # Our own files leave the project's folder, where its tests might find them.
    for path in [*(work / "_repro_installed").glob("*"), *work.glob("_repro_*")]:
        path.rename(packages / path.name)
    shared = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]  # type: ignore[attr-defined, unused-ignore]
    settings = {
        "PREFIX": sys.prefix,
        "SHARED": [folder for folder in shared if Path(folder).is_dir()],
        "ROOTS": {name: str(work / root) for name, root in orders["roots"].items()},
        "HOOK": str(work.parent / "hook"),
    }
    (packages / "_repro_settings.py").write_text("".join(f"{name} = {value!a}\n" for name, value in settings.items()))
    (packages / "_repro_startup.pth").write_text("import _repro_startup\n")
    for name in ("share", "etc"):
        if Path(sys.prefix, name).is_dir():
            (environment / name).symlink_to(Path(sys.prefix, name))


def add_commands(environment: Path, scripts: "dict[str, str]", used: Path) -> None:
    python = shlex.quote(str(environment / "bin/python"))
    commands = {}
    for program in programs():
        start = python if is_python_script(program) else ""
        commands[program.name] = f': >> {shlex.quote(str(used))}\nexec {start} {shlex.quote(str(program))} "$@"'
    for name, body in {**commands, **STAND_INS}.items():
        if not (environment / "bin" / name).exists():
            write_program(environment / "bin" / name, f"#!/bin/sh\n{body}\n")
    for name, code in scripts.items():
        write_program(environment / "bin" / name, f"#!/usr/bin/env python\n{code}")


def programs() -> "list[Path]":
    """Those of the environment. conda's Python, or the system's, shares its folder with many that are not its own."""
    users = [Path(site.getuserbase(), "bin")] if site.ENABLE_USER_SITE else []  # type: ignore[attr-defined, unused-ignore]
    found = [path for folder in (Path(sysconfig.get_path("scripts")), *users) for path in folder.glob("*")]
    found = [path for path in found if path.is_file() and os.access(str(path), os.R_OK | os.X_OK)]
    return found if sys.prefix != sys.base_prefix else list(filter(is_python_script, found))


def is_python_script(program: Path) -> bool:
    with program.open("rb") as file:
        start = file.read(1000).split(b"\n")
    return start[0].startswith(b"#!") and (b"python" in start[0] or b"".join(start[1:2]).startswith(b"'''exec'"))


def write_program(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)


def restore_tree(work: Path, environment: Path, orders: "dict[str, Any]") -> None:
    """What a mere list of files and their contents lacks."""
    links = {name: os.path.join(os.environ["REPRO_DATA"], data[0]) for name, data in orders["data"].items()}  # noqa: PTH118
    links.update({name: os.environ.get("REPRO_OUTSIDE", "") + folder for name, folder in orders["outside"].items()})
    for name in [orders["folder"], *orders["empty"]]:
        (work / name).mkdir(parents=True, exist_ok=True)
    for name, target in {**links, **orders["links"], **dict.fromkeys(orders["venvs"], str(environment))}.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).symlink_to(target)
    for name in orders["executables"]:
        (work / name).chmod(0o755)


def variables(environment: Path, work: Path, used: Path) -> "dict[str, str]":
    # A command that this environment lacks must not be found in another.
    inherited = os.environ["PATH"].split(os.pathsep)
    search = [folder for folder in inherited if not (Path(folder).parent / "pyvenv.cfg").exists()]
    return dict(
        os.environ,
        PATH=os.pathsep.join([str(environment / "bin"), *search]),
        VIRTUAL_ENV=str(environment),
        REPRO_PROJECT=str(work),
        REPRO_REPORT=str(work.parent / "report.json"),
        REPRO_USED=str(used),
    )


def leave(status: int) -> NoReturn:
    """As the command did, and without the exit hook, whose report would replace the command's."""
    sys.stdout.flush()
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)
