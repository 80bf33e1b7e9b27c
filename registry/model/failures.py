"""The real errors of a run, taken out of the wrappers that pools, child processes and test runners put around them.

This is done on every reading, so it also holds for evidence that is stored already.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from repro.registry.model.evidence import Chain, Ending, Evidence, Raised
from repro.registry.model.tracebacks import HEADING, ends_with_failed_tests, failed_tests, tracebacks_in

_MAX_WRAPPERS = 16
_LAST_LINES = 5
# An exception that says this, or is raised by a statement that does, reports only that something else failed.
_ABOUT_A_CHILD = re.compile(
    r"(?i)return[ _]?code|exit[ _]?(code|status)|\bexited\b|os\.system|subprocess\.|pytest\.main|wasSuccessful"
    r"|\b(child|worker|(sub)?process|command)\b.{0,80}\b(failed|died|crashed|terminated)|\btests failed"
)

_NO_RESULT = frozenset(
    ["AssertionError", "BrokenExecutor", "EOFError", "Empty", "LookupError", "NameError", "TimeoutError"]
)
# These quote a name from the code, such as `return_code`, and say nothing of a child.
_ABOUT_A_NAME = frozenset(["AttributeError", "ImportError", "LookupError", "NameError", "TypeError"])


@dataclass(frozen=True)
class Failure:
    chain: Chain
    """The real error, then what led to it."""
    wrappers: Chain = ()
    """The other exceptions of the chain that carried it to the script."""


def failures_of(evidence: Evidence) -> list[Failure]:
    """The most telling first."""
    return list(_failures(_Identical(evidence)))


class _Identical:
    """A cache key for evidence, which is immutable but has no hash."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    def __hash__(self) -> int:
        return id(self.evidence)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identical) and other.evidence is self.evidence


@lru_cache(maxsize=256)
def _failures(key: _Identical) -> list[Failure]:
    """Judging one run asks for them half a dozen times."""
    evidence = key.evidence
    if evidence.ending is Ending.NOT_RUN:
        return []
    if evidence.exit_code and evidence.tests:
        chains = (test.chain for test in evidence.tests.failed.values() if test.chain)
        if in_tests := [failure for chain in chains for failure in _opened(chain, evidence.output)]:
            return in_tests
    if evidence.exit_code:
        deaths, endings = _deaths(evidence), _endings(evidence)
        return [*deaths, *endings] if all(map(_may_have_missed_a_thread, endings)) else [*endings, *deaths]
    tests = failed_tests(evidence.output) if evidence.unchecked_tests else []
    return [*_deaths(evidence), *(failure for chain in tests for failure in _opened(chain, ""))]


def errors_of(evidence: Evidence) -> list[Raised]:
    """Every exception that had a part in a failure."""
    found = [raised for failure in failures_of(evidence) for raised in (*failure.wrappers, *failure.chain)]
    return [*evidence.exceptions, *(raised for raised in found if raised not in evidence.exceptions)]


def _may_have_missed_a_thread(failure: Failure) -> bool:
    """A script that waits for a result, or checks it, fails in these ways when the thread that was to make it died."""
    raised = failure.chain[0]
    return _is_deliberate(raised) or "NoneType" in raised.message or not _NO_RESULT.isdisjoint(raised.types)


def _deaths(evidence: Evidence) -> list[Failure]:
    chains, output = list(evidence.thread_exceptions), evidence.output
    # The hook sees no other process, and reports nothing from one that was killed.
    if "Exception in thread " in output or "Process " in output:
        chains += [printed.chain for printed in tracebacks_in(output) if printed.died]
    return [failure for chain in chains if "KeyboardInterrupt" not in chain[0].types for failure in _opened(chain, "")]


def _endings(evidence: Evidence) -> list[Failure]:
    # pytest leaves the exception of its last test behind, as if that had ended the script.
    if ends_with_failed_tests(evidence.output) and (tests := _told(evidence.output)):
        return tests
    chains = [chain for chain in (evidence.exceptions, *evidence.grouped_exceptions) if chain]
    if chains and len(chains[0][0].types) == 1 and not chains[0][0].frames:
        # It was read from the last line of the output, where the rest of its chain is too.
        return _told(evidence.output) or [Failure(chains[0])]
    return [failure for chain in chains for failure in _opened(chain, evidence.output)]


def _opened(chain: Chain, output: str, wrappers: Chain = ()) -> list[Failure]:
    """`output` may hold what a child process printed, followed by the traceback of `chain`."""
    for position, raised in enumerate(chain if len(wrappers) < _MAX_WRAPPERS else ()):
        # An error in an `except` block is a new one, unless the block raises it to report the first.
        if raised.link == "context" and not (position and _is_deliberate(chain[position - 1])):
            break
        if "BaseExceptionGroup" in raised.types and chain[position + 1 :]:
            return _opened(chain[position + 1 :], output, (*wrappers, *chain[: position + 1]))
        if inner := _inside(raised, chain, output, (*wrappers, *chain)):
            return inner
    return [Failure(chain, wrappers)]


def _inside(raised: Raised, chain: Chain, output: str, wrappers: Chain) -> list[Failure]:
    if inner := _told(_unescaped(raised.message), wrappers):
        return inner
    is_process = "CalledProcessError" in raised.types
    words = " ".join([raised.message[:500], *raised.statements[-1:]]) if _ABOUT_A_NAME.isdisjoint(raised.types) else ""
    about_a_child = is_process or _is_about_a_child(words)
    if not (about_a_child or (raised.child_output and _is_deliberate(raised))):
        return []
    said = raised.child_output or _before(chain, output)
    if inner := _told(said, wrappers):
        return inner
    lines = said.strip().split("\n")[-_LAST_LINES:]
    last_line = next((line for line in reversed(lines) if re.search(r"(?i)error|fatal", line)), lines[-1]).strip()
    if last_line and (is_process or raised.child_output) and "died with" not in raised.message:
        # The child gave no traceback, so its last words are all that tells this failure from another.
        return [Failure((Raised(types=raised.types, message=last_line),), wrappers)]
    return []


@lru_cache(maxsize=256)
def _is_about_a_child(words: str) -> bool:
    return _ABOUT_A_CHILD.search(words) is not None


def _told(text: str, wrappers: Chain = ()) -> list[Failure]:
    """The failed tests that a text reports, or else its last traceback."""
    if tests := failed_tests(text):
        return [failure for chain in tests for failure in _opened(chain, "", wrappers)]
    printed = tracebacks_in(text)
    return _opened(printed[-1].chain, text, wrappers) if printed else []


def _before(chain: Chain, output: str) -> str:
    """The output without the traceback of `chain` itself."""
    printed = tracebacks_in(output)
    if printed and printed[-1].chain[0].types[0] == chain[0].types[0]:
        return "\n".join(output.split("\n")[: printed[-1].line])
    return output


def _is_deliberate(raised: Raised) -> bool:
    return bool(raised.statements) and re.search(r"(^|: )(raise|assert)\b", raised.statements[-1]) is not None


def _unescaped(message: str) -> str:
    """A child's output is often put into a message as its repr."""
    if HEADING + r"\n" not in message:
        return message
    return re.sub(r"""\\([n\\'"])""", lambda escape: "\n" if escape[1] == "n" else escape[1], message)
