"""Whose code a pasted traceback passes through, in the styles of Python, IPython, pytest and rich."""

import re
from dataclasses import dataclass

from repro.registry.api.library import ApiHistory

_LOOKED_BACK = 20_000
FRAME = re.compile(
    r"(?m)^(?P<path>.{0,400}?\w)\.py(?:', line \d+|:\d+(?=[,:\s])(?!: \w*Warning)|(?= in ))"
    r"[,:]?(?: in (?P<function>[\w<>.]+))?"
)
CELL = re.compile(r"(?m)^\W*(?:Cell In ?\[\d+\]|<ipython-input-|File '<(?:stdin|string|python-input|ipython-input))")
INSTALLED = re.compile(r"(?i).*(?:site|dist)-packages/(.*)")
STANDARD = re.compile(r"(?i).*/(?:lib/python[\d.]+|python[\d.]*/lib|lib/importlib)\b.*")
LAZY_IMPORT = re.compile(r"(?i)failed to import ([\w.]+) because of the following error[^\n]*\s*$")
_HEADING = re.compile(r"Traceback \(most recent call last\)")
# These only pass a call or a look-up on.
GO_BETWEENS = re.compile(
    r"__getattr(ibute)?__|_get_module|_(wrapped_)?call_impl|_?(inner|wrapp(er|ed))(_f(n|unc)?)?|decorate_(context|autocast)"
)


@dataclass(frozen=True)
class PastedFrame:
    file: str
    """Its name alone."""
    module: str
    """Empty unless it lies in an installed package."""
    function: str
    source: str = ""

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


def frames_before(text: str, position: int, history: ApiHistory) -> list[PastedFrame]:
    """Of the traceback that ends there, outermost first, without the standard library and mere go-betweens."""
    return [frame for frame in _frames(text, position, history) if not GO_BETWEENS.fullmatch(frame.function)]


def hook_before(text: str, position: int, history: ApiHistory) -> str:
    """The top-level module whose `__getattr__` raised the error there, if an installed one did."""
    frames = _frames(text, position, history)
    return frames[-1].top if frames and frames[-1].function.startswith("__getattr") else ""


def _frames(text: str, position: int, history: ApiHistory) -> list[PastedFrame]:
    above = text[max(position - _LOOKED_BACK, 0) : position]
    above = _HEADING.split(above)[-1]
    if lazy := LAZY_IMPORT.search(above.rpartition("\n")[0]):
        # The failed import's own traceback is further up, if it was pasted at all.
        return [PastedFrame("", lazy[1].partition(".")[0], "")]
    starts = sorted([*FRAME.finditer(above), *CELL.finditer(above)], key=lambda found: found.start())
    frames = []
    for found, end in zip(starts, [*(later.start() for later in starts[1:]), len(above)], strict=False):
        path = (found.groupdict().get("path") or "").replace("\\", "/").replace("//", "/")
        function = (found.groupdict().get("function") or "").rpartition(".")[2]
        module = _module(path, history)
        if module or not STANDARD.fullmatch(path):
            file = re.split(r"[/\s']", path)[-1] + ".py" if path else ""
            frames.append(PastedFrame(file, module, function, above[found.end() : end]))
    return frames


def _module(path: str, history: ApiHistory) -> str:
    if installed := INSTALLED.fullmatch(path):
        return installed[1].replace("/", ".").removesuffix(".__init__")
    # A checkout, or a path that was shortened. The user's own folder may have the same name as a package.
    parts = re.split(r"[\s']", path)[-1].removesuffix("/__init__").split("/")
    for start in reversed(range(max(len(parts) - 6, 0), len(parts) - 1)):
        module = ".".join(parts[start:])
        if (package := history.providing(module)) and any(
            key.dotted == module for key in package.keys(parts[-1]) if key.is_module
        ):
            return module
    return ""
