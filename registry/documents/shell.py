"""Copied beside a document's script, to do for it what IPython would. IPython itself would change the environment.

This file runs on every Python from 3.6 on, and is part of the key of a document's results. `repro new` copies the
functions that a case needs into it, so each imports what it uses.
"""

from typing import Any


def display(*values: Any, **options: Any) -> None:
    import sys

    for value in values:
        sys.stdout.write(repr(value) + "\n")
        _render(value)


def get_ipython() -> None:
    """As outside IPython."""


def _show(value: Any) -> None:
    import sys

    sys.displayhook(value)
    _render(value)


def _render(value: Any) -> None:
    from contextlib import suppress

    for method in ("_repr_html_", "_repr_markdown_", "_repr_latex_"):
        if hasattr(type(value), method):
            with suppress(NotImplementedError):
                getattr(value, method)()


def _expand(text: str) -> str:
    """Fills in {expression} and $name. If one cannot be evaluated, IPython leaves the whole text as it is."""
    import re
    import sys

    frame = sys._getframe(1)
    names = {**frame.f_globals, **frame.f_locals}

    def value(found: Any) -> str:
        return str(eval(found[1] or found[2], names) if found[1] or found[2] else found[0][0])

    try:
        return re.sub(r"\{\{|\}\}|\$\$|\{([^{}]+)\}|\$([A-Za-z_][\w.]*)(?=(?:[^']*'[^']*')*[^']*$)", value, text)
    except Exception:
        return text


def _shell(command: str, failures: "list[Exception]", check: bool = False) -> "list[str]":
    """A notebook goes on after a command fails. If Python failed in it, that is kept for the end."""
    import shutil
    import subprocess
    import sys

    shell = shutil.which("bash")
    ended = subprocess.run(command, shell=True, executable=shell, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = ended.stdout.decode(errors="replace")
    sys.stdout.write(output)
    error = subprocess.CalledProcessError(ended.returncode, command, output)
    if ended.returncode and check:
        raise error
    crashed = ended.returncode < 0 or ended.returncode in (132, 134, 135, 136, 139)
    if crashed or (ended.returncode and "Traceback (most recent call last)" in output):
        failures.append(error)
    return output.splitlines()


def _raise_first(failures: "list[Exception]") -> None:
    if failures:
        raise failures[0]


def _cd(folder: str) -> None:
    import os
    import sys

    try:
        os.chdir(os.path.expanduser(folder.strip("'\"") or "~"))
    except OSError as error:
        sys.stdout.write(f"%cd: {error}\n")
    # Jupyter imports from the working folder, wherever that is.
    sys.path[:] = sys.path if "" in sys.path else ["", *sys.path]


def _set_variable(assignment: str) -> None:
    import os

    name, _, value = assignment.partition("=" if "=" in assignment else " ")
    os.environ[name.strip()] = value.strip()


def _write_file(name: str, mode: str, text: str) -> None:
    import importlib
    import os

    with open(os.path.expanduser(name.strip("'\"")), mode, encoding="utf-8") as file:
        file.write(text)
    importlib.invalidate_caches()


def _run_file(command: str, shares_names: bool) -> None:
    import os
    import runpy
    import shlex
    import sys

    names, own_arguments = sys._getframe(1).f_globals, sys.argv
    sys.argv = shlex.split(command)
    path = sys.argv[0] if os.path.exists(sys.argv[0]) or sys.argv[0].endswith(".py") else sys.argv[0] + ".py"
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        made = runpy.run_path(path, names if shares_names else None, "__main__")
        names.update({name: value for name, value in made.items() if not name.startswith("__")})
    except SystemExit as end:
        if end.code:
            raise
    finally:
        sys.argv = own_arguments


def _run_awaiting(source: str) -> None:
    """For a cell with `await` at its top. All such cells share one event loop."""
    import ast
    import asyncio
    import sys

    frame = sys._getframe(1)
    padded = "\n" * (frame.f_lineno - 1) + source
    code = compile(padded, frame.f_code.co_filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if "_event_loop" not in frame.f_globals:
        frame.f_globals["_event_loop"] = asyncio.new_event_loop()
    frame.f_globals["_event_loop"].run_until_complete(eval(code, frame.f_globals))
