"""What an error says is wrong, however it was cased, quoted or wrapped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_MOST_COMPLAINTS = 6
EXCEPTION = re.compile(r"(?i)\b(\w{0,60}(?:error|exception)) ?: ")

Subject = Literal[
    "import",
    "module",
    "attribute",
    "command",
    "extra",
    "model type",
    "own model type",
    "key",
    "keyword",
    "count",
    "required",
]


@dataclass(frozen=True)
class Complaint:
    subject: Subject
    name: str
    """What is missing or not accepted. For a count, the number of arguments given."""
    owner: str = ""
    """The module, class or function that it is asked of."""
    takes: tuple[int, int] | None = None
    """For a count, the fewest and the most arguments that the function takes."""
    position: int = 0
    location: str = ""
    """The file of the module, where the error gives it."""


@dataclass(frozen=True)
class RaisedText:
    exception: str
    """Empty if the text does not name it."""
    message: str
    position: int


def _pattern(words: str) -> re.Pattern[str]:
    """A space may be missing, since one reading of wrapped lines joins them without any."""
    dotted = r"'?(?<![\w.])(?P<{}>\w[\w.<>]{{0,300}}\w|\w)(?![\w])'?"
    spelt = words.replace(" ", r"\s*").replace("NAME", dotted.format("name")).replace("OWNER", dotted.format("owner"))
    return re.compile(spelt.replace("WORD", r"'?(?<![\w.-])(?P<name>\w[\w.-]{0,80}\w)(?![\w-])'?"), re.IGNORECASE)


_WORDINGS: list[tuple[Subject, str]] = [
    ("import", r"cannot import name NAME from (?!partially)OWNER(?: \((?P<location>[^()]{1,300})\))?"),
    ("module", r"no module named NAME"),
    ("attribute", r"(?<!initialized\s)\b(?:module|type object) OWNER has no attribute NAME"),
    ("attribute", r"OWNER object has no attribute NAME"),
    ("attribute", r"(?:error:|^) OWNER has no attribute NAME"),
    ("attribute", r"error: no OWNER attribute NAME"),
    ("attribute", r"\b(?P<owner>np|numpy)\.(?P<name>\w{1,80})' was removed in the numpy"),
    ("attribute", r"NAME was removed from the OWNER class"),
    ("keyword", r"OWNER\(\) got an unexpected keyword argument NAME"),
    (
        "count",
        r"OWNER\(\) takes (?:from (?P<fewest>\d{1,3}) to )?(?P<most>\d{1,3}) positional arguments?"
        r" but (?P<name>\d{1,3})",
    ),
    ("required", r"OWNER\(\) missing \d{1,3} required (?:positional|keyword-only) arguments?: NAME"),
    ("model type", r"has model type WORD but transformers does not recognize"),
    ("own model type", r"WORD is already used by a transformers config"),
    ("key", r"keyerror: WORD"),
    ("command", r"WORD: (?:command )?not found(?!\w|: \w)"),
    ("command", r"command not found: WORD"),
    ("command", r"command WORD not found"),
    ("command", r"WORD is not recognized as (?:an internal|the name|a name)"),
    ("command", r"(?:no such file or directory:|failed to spawn:) WORD(?![/\\.])"),
    ("command", r"WORD: executable file not found"),
    (
        "extra",
        r"\b(?P<owner>[\w.-]{1,80})(?:==|\s)\d[\w.]{0,30}'?"
        r" does not (?:provide the extra|have an extra named) WORD",
    ),
]
PATTERNS = [(subject, _pattern(words)) for subject, words in _WORDINGS]
# A pattern is tried only near one of these, because most start with a name and would be tried at every word.
LANDMARK = re.compile(
    r"(?i)import\s*name|module\s*named|attribute|removed\s*(?:in|from)|argument|model\s*type|keyerror"
    r"|not\s*found|recognized|such\s*file|spawn|extra"
    r"|already\s*used"
)
_REACH = 700


def complaints_in(text: str) -> list[Complaint]:
    """The last first. Those in warnings count only if the text shows no error."""
    seen: list[Complaint] = []
    for landmark in reversed(list(LANDMARK.finditer(text))[-200:]):
        start = max(landmark.start() - _REACH, 0)
        seen += _complaints_near(text[start : landmark.end() + _REACH], start, landmark.start() - start)
    found = {(c.subject, c.name, c.owner): c for c in reversed(seen) if not _is_warning(text, c.position)}
    if not seen and "\n" in (ending := text[-_REACH:].strip()):
        # A terminal may have broken the line within the very words that mark it.
        return complaints_in(text[:-_REACH] + ending.replace("\n", ""))
    return sorted(found.values(), key=lambda complaint: -complaint.position)[:_MOST_COMPLAINTS]


def _complaints_near(window: str, offset: int, landmark: int) -> Iterator[Complaint]:
    for subject, pattern in PATTERNS:
        for found in pattern.finditer(window):
            if found.start() <= landmark < found.end():
                parts = found.groupdict()
                most = parts.get("most")
                takes = (int(parts.get("fewest") or most), int(most)) if most else None
                owner, location = parts.get("owner") or "", parts.get("location") or ""
                yield Complaint(subject, parts["name"], owner, takes, offset + found.start(), location)


def _is_warning(text: str, position: int) -> bool:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return "warn" in line.lower() and any(
        text.find("\n", position, error.start()) >= 0 for error in EXCEPTION.finditer(text, position)
    )


def is_raised(text: str, position: int) -> bool:
    """Whether it stands in an exception's or a shell's message, and not in a line of a log."""
    line = text[text.rfind("\n", 0, position) + 1 : position + 10]
    return EXCEPTION.search(line) is not None or not re.search(r"INFO|DEBUG|\d\d:\d\d|(?i:skip|optional)", line)


def last_raised(text: str) -> RaisedText:
    """The whole text counts as a message if it names no exception."""
    named = [found for found in EXCEPTION.finditer(text) if not text[: found.start()].endswith(("raise ", "except "))]
    # "ValueError: ... Error: ..." is one message.
    line_starts = {text.rfind("\n", 0, found.start()): found for found in reversed(named[-50:])}
    if not line_starts:
        return RaisedText("", text, 0)
    last = line_starts[max(line_starts)]
    exception = "" if last[1].lower() == "error" else last[1]
    return RaisedText(exception, text[last.end() :].partition("Traceback (")[0], last.start())
