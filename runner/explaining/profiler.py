"""Copied beside the script, to profile it inside a probe. This file runs on every Python from 3.6 on."""

import atexit
import cProfile
import json
import os
import sys

MAX_FUNCTIONS = 500


def profile() -> None:
    # Time in compiled code then counts for the Python function that calls it.
    profiler = cProfile.Profile(builtins=False)
    atexit.register(write, profiler, os.environ["REPRO_ARTIFACT"], os.getpid())
    profiler.enable()


def write(profiler: cProfile.Profile, path: str, pid: int) -> None:
    """One line for each process, since a command may start several."""
    profiler.disable()
    if os.getpid() != pid:
        return
    entries = [entry for entry in profiler.getstats() if not isinstance(entry.code, str)]
    longest = sorted(entries, key=lambda entry: entry.totaltime)[-MAX_FUNCTIONS:]
    rows = [[*named(entry.code), entry.callcount, entry.inlinetime, entry.totaltime] for entry in longest]
    with open(path, "a") as artifact:
        artifact.write(json.dumps({"python": sys.version_info[:2], "functions": rows}) + "\n")


def named(code: object) -> "list[str]":
    return [getattr(code, "co_filename", ""), getattr(code, "co_qualname", None) or getattr(code, "co_name", "")]
