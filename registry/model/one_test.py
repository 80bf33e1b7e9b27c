"""A run of many tests, seen as a run of one. So each test can be its own question without a run of its own."""

from collections.abc import Collection, Iterator

from repro.registry.model.evidence import CANNOT_TELL_EXIT, Ending, Evidence, SuiteResults


def within(test: str, node: str) -> bool:
    """Whether `node` is that test, or a class, file or folder that holds it."""
    return node in (test, ".") or test.startswith((f"{node}::", f"{node}/", f"{node}["))


def of_one_test(evidence: Evidence, test: str) -> Evidence:
    """`test` may also be a file or folder, which passes if it can be collected."""
    suite = evidence.tests
    if suite is None:
        return evidence
    if test in suite.unfinished:
        return evidence.model_copy(update={"tests": SuiteResults(unfinished=(test,))})
    if failed := {node: failure for node, failure in suite.failed.items() if within(test, node)}:
        chain = next(iter(failed.values())).chain
        said = str(chain[0]) if chain else f"{test} failed"
        # A child's traceback is only in the output.
        output = evidence.output if len(suite.failed) == 1 else said
        return _ended(evidence, 1, output, SuiteResults(failed=failed), exceptions=chain)
    if any(within(node, test) for node in (*suite.passed, *suite.failed)):
        return _ended(evidence, 0, "", SuiteResults(passed=(test,)))
    skipped = {node: reason for node, reason in suite.skipped.items() if within(test, node) or within(node, test)}
    why = f"was skipped ({next(iter(skipped.values()))})" if skipped else "did not run"
    return _ended(evidence, CANNOT_TELL_EXIT, f"{test} {why}", SuiteResults(skipped=skipped))


def lost_tests(expected: Collection[str], suite: SuiteResults) -> Iterator[tuple[str, str]]:
    """Those that neither pass nor fail now, each with why. `importorskip` turns a broken import into a skip."""
    # Parameters may come from a library, and change with it.
    functions = {test.partition("[")[0] for test in suite.passed}
    for test in sorted(set(expected).difference(suite.passed)):
        if reason := next((reason for node, reason in suite.skipped.items() if within(test, node)), None):
            yield test, f"it is now skipped: {reason}"
        elif test.partition("[")[0] not in functions:
            yield test, "it no longer runs"


def _ended(evidence: Evidence, status: int, output: str, tests: SuiteResults, **more: object) -> Evidence:
    of_other_tests = {"signal": None, "exceptions": (), "grouped_exceptions": (), "thread_exceptions": ()}
    own = {"ending": Ending.EXITED, "exit_code": status, "output": output, "tests": tests}
    return evidence.model_copy(update=of_other_tests | own | more)
