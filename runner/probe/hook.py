"""Loaded into a probe as `sitecustomize`, to report its exception chain and where its imports came from.

The script itself runs as plain `python script.py`. This file runs on every Python from 3.6 on, imports only what
the interpreter has loaded already until the script has ended, and replaces none of the script's hooks.
"""

import atexit
import faulthandler
import os
import sys

MAX_CHAIN = 8
MAX_FRAMES = 6
MAX_MESSAGE = 4000


def install() -> None:
    folder = os.path.dirname(__file__)
    # Child processes and the script itself are to see nothing of this hook.
    paths = [path for path in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if path and path != folder]
    if paths:
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
    sys.path[:] = [path for path in sys.path if path != folder]
    atexit.register(write_report, os.environ.pop("REPRO_REPORT"), os.getcwd(), os.getpid())
    faulthandler.enable()
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


def write_report(path: str, script_folder: str, pid: int) -> None:
    if os.getpid() != pid:
        return
    imports = {name: origin(module) for name, module in list(sys.modules.items()) if "." not in name}
    # A file beside the script may be named like a module of the standard library.
    sys.path[:] = [entry for entry in sys.path if entry and not entry.startswith(script_folder)]
    for name, file in imports.items():
        if file.startswith(script_folder) and name != "__main__":
            del sys.modules[name]
    # The standard library's own bytecode is there already.
    sys.pycache_prefix = None
    import json

    report = {
        "python": sys.version.split()[0],
        "imports": {name: file for name, file in imports.items() if file},
        "exceptions": chain(getattr(sys, "last_value", None), script_folder),
    }
    with open(path, "w") as out:
        json.dump(report, out)


def origin(module: object) -> str:
    try:
        # Not getattr: a lazy module would import on being asked.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return file if isinstance(file, str) else ""


def chain(error: "BaseException | None", script_folder: str) -> "list[dict[str, object]]":
    links: list[dict[str, object]] = []
    link = None
    while error is not None and len(links) < MAX_CHAIN:
        links.append(dict(describe(error, script_folder), link=link))
        grouped = error.exceptions if "BaseExceptionGroup" in class_names(error) else ()  # type: ignore[attr-defined]
        if grouped or error.__cause__ is not None:
            error, link = grouped[0] if grouped else error.__cause__, "cause"
        else:
            error, link = None if error.__suppress_context__ else error.__context__, "context"
    return links


def class_names(error: BaseException) -> "list[str]":
    return [base.__name__ for base in type(error).__mro__[:-1]]


def describe(error: BaseException, script_folder: str) -> "dict[str, object]":
    frames = []
    statements = []
    trace = error.__traceback__
    while trace is not None:
        code, line = trace.tb_frame.f_code, trace.tb_lineno or 0
        module = str(trace.tb_frame.f_globals.get("__name__", ""))
        frames.append({"file": code.co_filename, "line": line, "function": code.co_name, "module": module})
        # Comprehensions have frames of their own only before Python 3.12.
        if code.co_filename.startswith(script_folder) and not code.co_name.endswith("comp>"):
            statements.append((code.co_filename, line))
        trace = trace.tb_next
    try:
        message = str(error)
    except Exception:
        message = "<unprintable>"
    return {
        "types": class_names(error),
        "message": message[:MAX_MESSAGE],
        "frames": frames[-MAX_FRAMES:],
        "statements": [statement_at(file, line) for file, line in statements[-MAX_FRAMES:]],
    }


def statement_at(file: str, line: int) -> str:
    """The whole statement, since Pythons differ in which line of a long one they blame."""
    import ast
    import tokenize

    try:
        with tokenize.open(file) as opened:
            source = opened.read()
        starts = [node.lineno for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
        lines = iter(source.split("\n")[max(start for start in starts if start <= line) - 1 :])
        taken: list[str] = []

        def next_line() -> str:
            taken.append(next(lines).strip())
            return taken[-1] + "\n"

        for token in tokenize.generate_tokens(next_line):
            if token.type == tokenize.NEWLINE:
                break
    except (OSError, SyntaxError, ValueError, tokenize.TokenError):
        return ""
    return " ".join(taken)[:300]


if __name__ == "sitecustomize" and "REPRO_REPORT" in os.environ:
    install()
