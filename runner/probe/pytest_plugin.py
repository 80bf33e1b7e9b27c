"""A pytest plugin for probes. It writes a line as each test starts and ends, so that a crash loses nothing.

This file runs on every Python from 3.6 on, with pytest 4 or later.
"""

import importlib.util
import json
import os
import re
import sys
import traceback

import pytest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

SET_ASIDE_FILE = "_repro_set_aside.json"
FAILURES_IN_FULL = 100
MAX_FILES = 40
# Libraries ask for these wherever they run, so their absence explains no failure.
OF_ANY_MACHINE = re.compile(
    "(_|CI$|TERM|COLOR|FORCE_COLOR|CLICOLOR|COLUMNS|LINES|LANG|LC_|TZ$|SHELL|PWD|LOGNAME|DISPLAY|WAYLAND|EDITOR|VISUAL|PAGER"
    "|XDG_|SSH_|SSL_|CURL_|REQUESTS_|.*PROXY$|PY|PIP_|UV_|CONDA|VIRTUAL_ENV|GITHUB_(?!TOKEN)|BUILD_NUMBER|VSCODE|JUPYTER|WSL"
    "|HF_|HUGGING|TRANSFORMERS_|TOKENIZERS_|TORCH|CUDA|NVIDIA|NCCL|OMP_|MKL_|OPENBLAS|KMP_|LD_|SLURM|CC$|CXX$|WANDB)"
)

RESULTS = os.environ.get("REPRO_TESTS", "")
SCRATCH = os.path.dirname(RESULTS)
PROJECT = os.path.join(SCRATCH, "work", "")
# Tests may start pytest themselves, or clear the variables.
ACTIVE = bool(RESULTS) and "PYTEST_CURRENT_TEST" not in os.environ

failures = 0
ended: "set[str]" = set()
unset: "set[str]" = set()
unset_for_libraries: "set[str]" = set()
set_aside: "list[str]" = []
# Tests may replace `open`, or put a fake filesystem in place.
results = os.open(RESULTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT) if ACTIVE else -1
os_write = os.write


def write(**event: object) -> None:
    if ACTIVE:
        os_write(results, json.dumps(event).encode() + b"\n")


def start() -> "Any":
    path = os.path.join(os.path.dirname(__file__), SET_ASIDE_FILE)
    if os.path.exists(path):
        with open(path, encoding="utf-8") as file:
            set_aside.extend(json.load(file))
    if "REPRO_PROJECT" not in os.environ:  # Only a command's children can import this file.
        del os.environ["PYTEST_PLUGINS"]
    watch_variables()
    spec = importlib.util.spec_from_file_location("_repro_hook", os.path.join(SCRATCH, "hook", "sitecustomize.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def watch_variables() -> None:
    """A variable that a probe is not given often shows only as a None, far from where it was read."""
    look_up = type(os.environ).__getitem__

    def noting(self: "Any", name: "Any") -> "Any":
        try:
            return look_up(self, name)
        except KeyError:
            frame = sys._getframe(1)
            while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
                frame = frame.f_back
            if isinstance(name, str) and name not in unset and frame.f_code.co_filename.startswith(PROJECT):
                unset.add(name)
                write(unset=[name])
            elif isinstance(name, str) and name.isupper() and "site-packages" in frame.f_code.co_filename:
                unset_for_libraries.add(name)
            raise

    type(os.environ).__getitem__ = noting  # type: ignore[method-assign]


hook = start() if ACTIVE else None


def failed(test: str, error: "BaseException | None") -> None:
    global failures
    failures += 1
    if asked := sorted(name for name in unset_for_libraries - unset if not OF_ANY_MACHINE.match(name)):
        unset.update(asked)
        write(unset=asked)
    if error is None or hook is None:
        write(test=test, state="failed")
        return
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        error = error.__cause__ or error.__context__ or error
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    frames = [frame for frame in frames if frame[0] != __file__]
    own = [number for number, (file, _) in enumerate(frames) if file.startswith(PROJECT)]
    place = "{}:{}".format(*frames[own[-1]])[len(PROJECT) :] if own else ""
    files = list(dict.fromkeys(file for file, _ in reversed(frames[own[0] :] if own else frames)))[:MAX_FILES]
    chain = hook.chain(error, PROJECT)
    if failures > FAILURES_IN_FULL:
        chain, files = [{"types": link["types"][:1], "message": link["message"][:200]} for link in chain[:1]], []
    write(test=test, state="failed", chain=chain, place=place, files=files)


def is_set_aside(test: str) -> bool:
    return any(test == node or test.startswith((node + "::", node + "/")) for node in set_aside)


def reason_of(report: "Any") -> str:
    return str(report.longrepr[2])[:200] if isinstance(report.longrepr, tuple) else "expected to fail"


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> "Generator[None, Any, None]":
    outcome = yield
    if outcome.excinfo and type(outcome.excinfo[1]).__name__ == "ConftestImportFailure":
        failed(".", outcome.excinfo[1])


def pytest_configure(config: "Any") -> None:
    """Each test is its own question, so no failure may keep another test from running."""
    if ACTIVE and "REPRO_PROJECT" in os.environ:
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: "Any") -> "Generator[None, Any, None]":
    report = (yield).get_result()
    node = report.nodeid or "."
    if report.failed and is_set_aside(node):
        report.outcome, report.longrepr = "skipped", (node, 0, "set aside by repro")
    elif report.failed:
        raised = getattr(getattr(report, "call", None), "excinfo", None)
        failed(node, raised and raised.value)
    elif report.skipped:
        write(test=node, state="skipped", reason=reason_of(report))


def pytest_collection_modifyitems(items: "list[Any]") -> None:
    items[:] = [item for item in items if not is_set_aside(item.nodeid)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: "Any") -> None:
    ended.discard(item.nodeid)
    write(test=item.nodeid, state="started")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: "Any", call: "Any") -> "Generator[None, Any, None]":
    report = (yield).get_result()
    if item.nodeid in ended:
        return
    if report.failed:
        ended.add(item.nodeid)
        failed(item.nodeid, call.excinfo and call.excinfo.value)
    elif report.skipped and not hasattr(report, "context"):  # That would be one of its subtests.
        write(test=item.nodeid, state="skipped", reason=reason_of(report))
    elif report.when == "call":
        write(test=item.nodeid, state="passed")
