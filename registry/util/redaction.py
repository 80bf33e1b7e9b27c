"""Making text fit to store or show."""

import os
import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_TOKEN = re.compile(
    r"\b(?:hf_[A-Za-z0-9]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|pypi-[\w-]{40,}"
    r"|sk-[\w-]{20,}|AKIA[0-9A-Z]{16}|xox[abprs]-[\w-]{10,})"
    r"|(?<=Bearer )[\w.~+/=-]{16,}"
)
_HOME_FOLDER = re.compile(r"(?<![\w.>-])(?:/home/|/Users/|[A-Za-z]:\\Users\\)[^/\\\s\"']+")


def printable(text: str) -> str:
    """Without anything that a terminal or an XML parser would act on."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def without_credentials(text: str) -> str:
    return _TOKEN.sub("<token>", _URL_CREDENTIALS.sub("", text))


def redact(text: str) -> str:
    """Without tokens, passwords in addresses, or home folders."""
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises where there is none)
    if len(home) > 1:
        text = re.sub(rf"(?<![\w.>-]){re.escape(home)}(?![\w.-])", "~", text)
    return _HOME_FOLDER.sub("~", without_credentials(text))
