"""An error as it was pasted, without what terminals, launchers and web pages put around it."""

import re

from repro.registry.util.redaction import printable

_CONSIDERED = 200_000
QUOTES = re.compile("&(?:quot|apos|#39|#x27|#34);|\\\\?['\"`\u2018\u2019\u201c\u201d\u00b4]")
# What torchrun, Ray, pytest, rich, Docker and mail put before each line.
MARGIN = re.compile(
    r"(?m)^(?:\[rank\d+\]:|\(\w+ pid=\d+[^)\n]{0,40}\)|E {2,}|#\d+ \d+\.\d+ |[ \t]{0,20}(?:[>|│]+ ?|\+ ))+|[ \t]│$"
)
BROKEN_NAME = re.compile(r"(?<=[\s(]')[\w.]{1,200}(?:\n[\w.]{1,200})+(?=')")


def tidied(text: str) -> str:
    """The end of the text, without margins or colours, and with one kind of quote."""
    text = without_margins(QUOTES.sub("'", printable(text[-_CONSIDERED:])))
    return BROKEN_NAME.sub(lambda name: name[0].replace("\n", ""), text.replace("\xa0", " ").replace("\\_", "_"))


def without_margins(text: str) -> str:
    return MARGIN.sub("", text)
