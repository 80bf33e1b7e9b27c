"""Exceptions that survive only as text: the tracebacks that Python prints, and pytest's reports."""

import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from repro.registry.model.evidence import Chain, Frame, Raised

HEADING = "Traceback (most recent call last):"
SCRIPT_FOLDER = "<probe>/work/"
_FRAMES_KEPT = 6

_QUOTED_SOURCE = re.compile(r'(?m)(^ *File ".*", line \d+.*\n)(?:    .*\n)+')
# What torch.distributed and exception groups put before each line.
_MARGIN = re.compile(r"^(?:\[rank\d+\]: ?)?(?: +[|+](?: |$))?")
_GROUP_MEMBER = re.compile(r" *(?:\+-)?\+-+ \d+ -+")
_FRAME = re.compile(r' +File "(.*)", line (\d{1,9})(?:, in (.*))?')
_EXCEPTION = re.compile(r"(?:[\w<>]+\.)*([A-Za-z_]\w*)(?:: ?(.*))?")
_END_OF_MESSAGE = re.compile(r'\s*(?:|"""|\'\'\'|[-=+]{10,}.*)')
_DEATH = re.compile(r"Exception in thread (?!.*interpreter shutdown)|^Process \S+:$")
# The second is what Python said of an atexit callback before 3.10.
_IGNORED = re.compile(r"Exception ignored (?:in|on|while)\b|Error in atexit\._run_exitfuncs:")
_LINKS: dict[str, Literal["cause", "context"]] = {
    "The above exception was the direct cause of the following exception:": "cause",
    "During handling of the above exception, another exception occurred:": "context",
}

_PYTEST_SUMMARY = re.compile(r"(?m)^=* ?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in \d[\d.]* ?s")
_PYTEST_SECTION = re.compile(r"(?m)^_+ (?!_ ).* _+$")
_PYTEST_ERROR = re.compile(r"(?m)(?:^E(?: .*)?\n)+")
_PYTEST_BRIEF = re.compile(r"(?m)^(?:FAILED|ERROR) \S.*? - (.*)")
_UNITTEST_SUMMARY = re.compile(r"(?m)^FAILED \((?:failures|errors)=\d+")
_UNITTEST_SECTION = re.compile(r"(?m)^={70}\n(?=(?:ERROR|FAIL): )")


@dataclass(frozen=True)
class Printed:
    chain: Chain
    line: int
    """The number of lines before it."""
    died: bool
    """A thread or a process of `multiprocessing` ended with it."""


def without_quoted_source(output: str) -> str:
    """A traceback quotes source lines, and a pattern found there was never printed or raised."""
    return _QUOTED_SOURCE.sub(r"\1", output)


def tracebacks_in(text: str) -> list[Printed]:
    """In the order of printing. An exception group stands for its members."""
    if HEADING not in text:
        return []
    lines = [_MARGIN.sub("", line).rstrip() for line in text.split("\n")]
    starts = [number for number, line in enumerate(lines) if line.endswith(HEADING) or _GROUP_MEMBER.fullmatch(line)]
    found: list[Printed] = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        indent = lines[start].removesuffix(HEADING)
        raised = _raised([line.removeprefix(indent if indent.isspace() else "") for line in lines[start + 1 : end]])
        if raised is None:
            continue
        before = next((line.strip() for line in reversed(lines[max(start - 3, 0) : start]) if line.strip()), "")
        last = found[-1] if found else None
        if last and before in _LINKS:
            earlier = last.chain[0].model_copy(update={"link": _LINKS[before]})
            found[-1] = Printed((raised, earlier, *last.chain[1:]), last.line, last.died)
        elif last and (last.chain[0].types[0].endswith("ExceptionGroup") or indent == "Original "):
            found[-1] = Printed((raised,), last.line, last.died)
        else:
            # Other threads may print between the two lines.
            nearby = lines[max(start - 3, 0) : start + 1]
            found.append(Printed((raised,), start, any(map(_DEATH.search, nearby))))
    return found


def ignored_errors(output: str) -> list[Raised]:
    """Those that Python could only print, as from `__del__` or an atexit callback."""
    lines = output.split("\n")
    return [found.chain[0] for found in tracebacks_in(output) if found.line and _IGNORED.search(lines[found.line - 1])]


def ends_with_failed_tests(output: str) -> bool:
    ending = "\n".join(output.rstrip().split("\n")[-3:])
    return bool(_PYTEST_SUMMARY.search(ending) or _UNITTEST_SUMMARY.search(ending))


def failed_tests(text: str) -> list[Chain]:
    """What each test raised, by the report of unittest or pytest."""
    if _UNITTEST_SUMMARY.search(text):
        return [found[-1].chain for part in _UNITTEST_SECTION.split(text)[1:] if (found := tracebacks_in(part))]
    if not _PYTEST_SUMMARY.search(text):
        return []
    chains = [chain for part in _PYTEST_SECTION.split(text)[1:] if (chain := _pytest_chain(part))]
    if chains or HEADING in text:
        return chains
    # With --tb=no, only these lines are left, cut to the width of the terminal.
    return [(raised,) for line in _PYTEST_BRIEF.findall(text) if (raised := _pytest_raised([line], ()))]


def _pytest_chain(section: str) -> Chain:
    section = re.split(r"(?m)^-+ Captured |^=+ ", section)[0]
    chain: list[Raised] = []
    position = 0
    for error in _PYTEST_ERROR.finditer(section):
        above, position = section[position : error.start()], error.end()
        # The long style marks the statement of each frame, and the short one quotes it below its place.
        quoted = re.findall(r"(?m)^(?:>|\S+\.py:\d+: in .*\n) +(\S.*)", above)
        statements = [*quoted[:1], *quoted[1:][-1:]]
        if raised := _pytest_raised([line[1:].strip() for line in error[0].splitlines()], statements):
            link = next((link for words, link in _LINKS.items() if words in above), "context")
            chain = [raised, *(earlier.model_copy(update={"link": earlier.link or link}) for earlier in chain)]
    return tuple(chain) or next((printed.chain for printed in reversed(tracebacks_in(section))), ())


def _pytest_raised(lines: Sequence[str], statements: Sequence[str]) -> Raised | None:
    for number, line in enumerate(lines):
        # pytest leaves out the class of a plain assert.
        if named := _EXCEPTION.fullmatch(f"AssertionError: {line}" if line.startswith("assert ") else line):
            message = "\n".join([named[2] or "", *lines[number + 1 :]]).rstrip()
            return Raised(types=_with_bases(named[1]), message=message, statements=tuple(statements))
    return None


def _raised(lines: Sequence[str]) -> Raised | None:
    """From the lines below a heading. None if they were cut off before the exception."""
    for number, line in enumerate(lines):
        if named := _EXCEPTION.fullmatch(line):
            message = [named[2] or ""]
            # Without a colon there is no message, and what follows is other output.
            for following in lines[number + 1 :] if named[2] is not None else ():
                if _END_OF_MESSAGE.fullmatch(following):
                    break
                message.append(following)
            quoted = list(_frames(lines[:number]))[-_FRAMES_KEPT:]
            own = [source for frame, source in quoted if frame.module == "__main__" and source]
            return Raised(
                types=_with_bases(named[1]),
                message="\n".join(message),
                frames=tuple(frame for frame, _ in quoted),
                # A worker may run none of the script's code. The line that raised is then all there is of a place.
                statements=tuple(own or [source for _, source in quoted[-1:] if source]),
            )
    return None


def _frames(lines: Sequence[str]) -> Iterator[tuple[Frame, str]]:
    """Each with the first line of source that is quoted for it."""
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if found := _FRAME.fullmatch(line):
            frame = Frame(file=found[1], line=int(found[2]), function=found[3] or "", module=_module(found[1]))
            yield frame, below.strip() if below.startswith("    ") else ""


def _module(file: str) -> str:
    if file.startswith(SCRIPT_FOLDER):
        return "__main__"
    found = re.fullmatch(r"<(?:site-packages|stdlib)>/(.+?)(?:/__init__)?\.py", file)
    return found[1].replace("/", ".") if found else ""


def _with_bases(name: str) -> tuple[str, ...]:
    """A traceback names no bases, but those of Python's own classes are known."""
    known = getattr(builtins, name, None)
    if isinstance(known, type) and issubclass(known, BaseException):
        return tuple(base.__name__ for base in known.__mro__[:-1])
    return (name, "Exception", "BaseException")
