"""Runs in a probe, on any Python from 3.6 on, and makes pytest tests end as a script would.

It passes only if every selected test ran and passed, raises what the first failure raised, and otherwise exits 125.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def cannot_tell(why: str) -> "NoReturn":
    sys.stdout.write("\n" + why + "\n")
    sys.exit(125)


def main(node: str) -> None:
    try:
        import pytest
    except ImportError:
        cannot_tell("pytest is not installed in this environment")

    errors: list[BaseException] = []
    selected: list[str] = []
    passed, failed, skipped = [], [], []

    class Results:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self) -> "Any":
            outcome = yield
            if outcome.excinfo and outcome.excinfo[1].__cause__:
                errors.append(outcome.excinfo[1].__cause__)

        def pytest_collection_finish(self, session: "Any") -> None:
            selected.extend(item.nodeid for item in session.items)

        def pytest_collectreport(self, report: "Any") -> None:
            if not report.passed:
                self.pytest_runtest_logreport(report)

        def pytest_runtest_logreport(self, report: "Any") -> None:
            if report.skipped:
                reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
                skipped.append(f"{report.nodeid} was skipped ({reason})")
            elif report.failed:
                failed.append(report.nodeid)
            elif report.when == "call":
                passed.append(report.nodeid)

        def pytest_exception_interact(self, call: "Any") -> None:
            error = call.excinfo.value
            wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
            errors.append((error.__cause__ or error) if wrapped else error)

    # The project's addopts may need plugins that are not here. A known bug is often marked xfail, and is to show.
    options = ["--rootdir=.", "-o", "addopts=", "-p", "no:cacheprovider", "--runxfail", "--tb=no", "-q", "-s"]
    status = pytest.main([node, *options, "-o", "minversion=0", *sys.argv[1:]], plugins=[Results()])
    if errors:
        if isinstance(errors[0], (SystemExit, KeyboardInterrupt)):
            raise RuntimeError(f"the test raised {errors[0]!r}")
        raise from_users_code(errors[0])
    if failed:
        sys.exit(failed[0] + " failed")
    if skipped:
        cannot_tell(skipped[0] + (", so name one test that runs" if passed else ""))
    if not selected:
        cannot_tell("pytest collected no test for " + node)
    if status != 0 or set(selected) - set(passed):
        cannot_tell("pytest did not run all of " + node)


def from_users_code(error: BaseException) -> BaseException:
    trace = error.__traceback__
    while trace and not trace.tb_frame.f_code.co_filename.startswith(os.path.dirname(__file__)):  # noqa: PTH120
        trace = trace.tb_next
    return error.with_traceback(trace or error.__traceback__)
