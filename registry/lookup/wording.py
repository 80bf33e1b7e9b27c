"""Whether a pasted error is one that was measured: the same class, the same message and, if need be, the same place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from repro.registry.lookup.matching import Pasted, is_specific
from repro.registry.lookup.terms import EVERYDAY_MESSAGE
from repro.registry.model import Frame, Raised
from repro.registry.util.pasted import without_margins
from repro.registry.verdict import without_paths

Agreement = Literal["error-and-place", "error"]

_MESSAGE_LINES = 40
_LINE_CHARACTERS = 4000
_FRAMES_KEPT = 100
_ERRORS_KEPT = 200
_OPENING_WORDS = 4
_ASIDE_CHARACTERS = 300
_LEAST_CUT_CHARACTERS = 30
_AMPLE_CUT_CHARACTERS = 150

_ERROR = re.compile(r"(?i)\b([a-z_]\w*(?:error|exception|warning))(?::|$)|^(?:\w+\.)*((?-i:[A-Z])\w*)(?::|$)")
FRAME = re.compile(r'(?<![\w./\\-])([\w./\\-]+)\.py(?:", line \d+,|:\d+[,:]?)? in (?:[\w<>]+\.)*([\w<>]+)')
ASIDE = re.compile(r"\((?:unknown location|(?:<[a-z-]+>|~|[A-Za-z]:)?[/\\][^()]{0,300})\)")
SUGGESTION = re.compile(r"(?i)\. Did you mean: \S+\?")
QUOTES = re.compile("['\"`\u2018\u2019\u201c\u201d]")
_ELLIPSIS = ("...", "…")
_TRIMMED = "\n[… trimmed …]"
_NAMES_SOMETHING = re.compile(r"""['"`\d_]|\w\.\w|[A-Z]""")
_CLASS_NAME = re.compile(r"'[A-Z][a-z]{7,}'")


@dataclass(frozen=True)
class _Shown:
    """One error in the text."""

    lines: tuple[str, ...]
    """From the start of its message on. Where the message ends is not known."""
    frames: tuple[tuple[str, str], ...]
    """The path, with dots for slashes, and the function. Innermost last."""

    @cached_property
    def opening(self) -> list[str]:
        first = _bare(next(filter(None, self.lines), "")) if self.lines[0] else ""
        return re.findall(r"[a-z0-9_]+", first.lower())[:_OPENING_WORDS]

    def wordings(self, length: int) -> list[tuple[str, bool]]:
        """The message as it would be if it ended with each line, and whether the paste may have been cut there.

        It stops once the message is well over `length` characters long.
        """
        found = []
        for count, line in enumerate(self.lines, 1):
            if line or count == 1:
                stops = line.endswith(_ELLIPSIS) or not any(self.lines[count : count + 1])
                # A path may be wrapped too.
                found += [(_squeezed(glue.join(self.lines[:count])), stops) for glue in (" ", "")]
                if len(found[-1][0]) > length + _ASIDE_CHARACTERS:
                    break
        return found


class PastedErrors:
    def __init__(self, pasted: Pasted) -> None:
        self._by_class: dict[str, list[_Shown]] = defaultdict(list)
        for name, shown in list(dict.fromkeys(_errors_in(pasted.all_lines)))[-_ERRORS_KEPT:]:
            self._by_class[name].append(shown)

    def __bool__(self) -> bool:
        return bool(self._by_class)

    def may_be_in(self, results: str) -> bool:
        """False only where none of the errors in those unparsed results would agree."""
        results = results.lower() if self else ""
        return any(
            all(word in results for word in opening)
            for name, errors in self._by_class.items()
            if name in results
            for opening in {tuple(shown.opening) for shown in errors}
        )

    def agreement(self, raised: Raised, package: str) -> Agreement | None:
        """`package` is the one whose releases were being tried."""
        head, trimmed, _ = raised.message.partition(_TRIMMED)
        found: Agreement | None = None
        for shown in self._by_class.get(raised.types[0].lower(), ()):
            if not all(word in head.lower() for word in shown.opening):
                continue
            message = _bare(head)
            if (said := _part_said(shown, message, bool(trimmed))) is None:
                continue
            if _same_place(shown, raised, package):
                return "error-and-place"
            # A name is undefined in one module, so the same words from another are another mistake.
            elsewhere = "NameError" in raised.types and bool(shown.frames)
            distinctive = " " in said and (is_specific(said) or _CLASS_NAME.search(said))
            if distinctive and not elsewhere and not EVERYDAY_MESSAGE.search(message):
                found = "error"
        return found


def essence(raised: Raised) -> tuple[str, str]:
    """Equal for errors that count as the same."""
    return raised.types[0], _squeezed(raised.message)


def _errors_in(lines: Sequence[str]) -> Iterator[tuple[str, _Shown]]:
    lines = [without_margins(line[:_LINE_CHARACTERS].removeprefix("E ")).strip() for line in lines]
    frames: list[tuple[str, str]] = []
    for number, line in enumerate(lines):
        if "Traceback (most recent" in line:
            frames = []
        if ".py" in line:
            frames += [("." + re.sub(r"[/\\]+", ".", path), function) for path, function in FRAME.findall(line)]
        for named in _ERROR.finditer(line):
            following = lines[number + 1 : number + _MESSAGE_LINES] if named[0].endswith(":") else []
            shown = _Shown((line[named.end() :].strip(), *following), tuple(frames[-_FRAMES_KEPT:]))
            yield (named[1] or named[2]).lower(), shown
            if named[1] and re.fullmatch(r"[\w.]*", line[: named.start()]):
                frames = []  # A later error has a traceback of its own, or none.


@lru_cache(maxsize=4096)
def _bare(message: str) -> str:
    """On one line, and without what differs between hosts and Pythons."""
    return " ".join(without_paths(ASIDE.sub("", SUGGESTION.sub("", message))).split())


@lru_cache(maxsize=4096)
def _squeezed(message: str) -> str:
    """Without spaces, since a line may be wrapped anywhere."""
    return QUOTES.sub("", _bare(message)).replace(" ", "").lower().rstrip(".…")


def _part_said(shown: _Shown, message: str, trimmed: bool) -> str | None:
    """The whole message, or its start if the paste was cut short and enough of it is there."""
    whole = _squeezed(message)
    wordings = shown.wordings(len(whole))
    if any(wording == whole or (trimmed and wording.startswith(whole)) for wording, _ in wordings):
        return message
    longest = max((len(wording) for wording, stops in wordings if stops and whole.startswith(wording)), default=0)
    if longest < _LEAST_CUT_CHARACTERS:
        return None
    kept = [index for index, letter in enumerate(message) if letter != " " and not QUOTES.match(letter)]
    end = kept[min(longest, len(kept)) - 1] + 1
    # Within a word, the paste may as well be whole and name something shorter.
    rest_of_word = re.split(r"\s", message[end:])[0]
    if re.search(r"\w", rest_of_word) and _NAMES_SOMETHING.search(message[:end].rpartition(" ")[2] + rest_of_word):
        return None
    # Errors that begin alike differ in what they name, so no name may be missing from the first sentence.
    sentence = re.split(r"(?<=[.?!]) |, but expected one of", message)[0]
    missing = sentence[end + len(rest_of_word) :]
    return message[:end] if longest >= _AMPLE_CUT_CHARACTERS or not _NAMES_SOMETHING.search(missing) else None


def last_caller(raised: Raised, package: str) -> Frame | None:
    """Unrelated code ends in the same functions of Python and torch, so their last caller must agree as well."""
    everywhere = {"__main__", "", "torch"} - {package}
    callers = (frame for frame in reversed(raised.frames) if frame.module.partition(".")[0] not in everywhere)
    return next((frame for frame in callers if not frame.file.startswith("<stdlib>")), None)


def _same_place(shown: _Shown, raised: Raised, package: str) -> bool:
    if not (shown.frames and (caller := last_caller(raised, package))):
        return False
    return _is_at(shown.frames[-1], raised.frames[-1]) and any(_is_at(pasted, caller) for pasted in shown.frames)


def _is_at(pasted: tuple[str, str], frame: Frame) -> bool:
    path, function = pasted
    return function == frame.function and path.removesuffix(".__init__").endswith(f".{frame.module}")
