"""Telling secrets from settings, and finding a secret however a program has escaped it."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from urllib.parse import quote, quote_plus, unquote

from repro.registry.util.redaction import redact, without_credentials

HIDDEN = "<secret>"

_SHORTEST = 4
"""Anything shorter would be found in any text."""
_SECRET_NAME = re.compile(r"(?i)TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(^|_)(API)?(KEY|AUTH|PASS|PWD|PAT)($|_)")
_CERTAIN_NAME = re.compile(r"(?i)(SECRET|PASSW(OR)?D|PASSPHRASE|(API|ACCESS|SECRET|PRIVATE)_?KEY)$")
_SWITCH = re.compile(r"(?i)|[01]|true|false|yes|no|on|off|none")
_PLAIN_VALUE = re.compile(r"(?i)-?\d{1,3}|-?\d\.\d+|<[\w|/]+>|\[[a-z]+\]")
_NAME_OF_A_NUMBER = re.compile(r"(?i)(^|_)(TOKENS|IDS?|MAX|MIN|NUM|LIMIT|SIZE|LEN|LENGTH|COUNT|BUDGET|SEED|DIM)($|_)")
_ADDRESS_PASSWORD = re.compile(r"://[^/\s:]*:([^/\s]+)@")
_NAMED_VALUE = re.compile(r"""(?<![\w.-])([\w.-]+)(?:=|["']?: *)["']?(?:Bearer |Basic )?(?=([^\s&;,"']{1,4096}))""")
_ESCAPES: Sequence[Callable[[str], str]] = (
    lambda text: repr(text)[1:-1],
    lambda text: repr(f'"{text}')[2:-1],  # Beside a double quote, a single one is escaped.
    lambda text: ascii(text)[1:-1],
    lambda text: repr(_bytes(text))[2:-1],
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1].replace("/", r"\/"),
    lambda text: quote(_bytes(text)),
    lambda text: quote(_bytes(text), safe=""),
    lambda text: quote_plus(_bytes(text)),
    lambda text: text.replace("'", "'\"'\"'"),
    lambda text: html.escape(text, quote=False),
    html.escape,
    re.escape,
)


class Secrecy(Enum):
    SETTING = auto()
    DOUBTFUL = auto()
    """Only its name suggests a secret, as with SORT_KEY=age or SHOP_TOKEN=hunter2."""
    CREDENTIAL = auto()


def secrecy(name: str, value: str) -> Secrecy:
    """Of a variable or an option."""
    name = re.sub(r"\W", "_", name)
    if _SWITCH.fullmatch(value):
        return Secrecy.SETTING
    if without_credentials(value) != value or _CERTAIN_NAME.search(name):
        return Secrecy.CREDENTIAL
    is_count = value.isdigit() and _NAME_OF_A_NUMBER.search(name)  # Any other long number may be a PIN.
    if not _SECRET_NAME.search(name) or _PLAIN_VALUE.fullmatch(value) or is_count:
        return Secrecy.SETTING
    return Secrecy.CREDENTIAL if any(len(part) >= 16 for part in _random_parts(value)) else Secrecy.DOUBTFUL


def secrets_among(arguments: Sequence[str], doubtful: bool) -> list[str]:
    """Those in `--token X`, `--token=X`, `token=X` and the like. `doubtful` adds what may be a mere setting."""
    wanted = {Secrecy.CREDENTIAL, Secrecy.DOUBTFUL} if doubtful else {Secrecy.CREDENTIAL}
    found = [password for argument in arguments for password in _passwords(argument)]
    for name, value in _named_values(arguments):
        # Of an address, only the password is secret.
        if secrecy(name, value) in wanted and without_credentials(value) == value:
            found.append(value)
    return found


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret as it may appear in output, longest first, so that replacing them in turn leaves no part."""
    found: set[str] = set()
    for secret in secrets:
        wholes = {whole for whole in (secret, secret.strip(), *_passwords(secret)) if len(whole) >= _SHORTEST}
        once = wholes | {escape(whole) for whole in wholes for escape in _ESCAPES}
        found |= once | {escape(text) for text in once for escape in _ESCAPES}
        found |= {code for whole in wholes for code in _encodings(_bytes(whole))}
        # These survive an escaping that we do not know, and a secret that is printed in pieces.
        found |= {*_random_parts(secret), *(line for line in map(str.strip, secret.splitlines()) if len(line) >= 8)}
    return sorted(found, key=lambda text: (-len(text), text))


def hide(text: str, spelt: Iterable[str]) -> str:
    for spelling in spelt:
        text = text.replace(spelling, HIDDEN)
    return text


def hide_in_arguments(arguments: Sequence[str], secrets: Sequence[str]) -> tuple[str, ...]:
    spelt = spellings(secrets)
    return tuple(HIDDEN if word and word in secrets else hide(word, spelt) for word in arguments)


def shown_arguments(arguments: Sequence[str]) -> tuple[str, ...]:
    """Fit for other people to read."""
    return hide_in_arguments(list(map(redact, arguments)), secrets_among(arguments, doubtful=True))


def _named_values(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if re.fullmatch(r"--?[\w.-]+", before) and not argument.startswith("--"):
            yield before, argument
        if assigned := re.fullmatch(r"(?s)([\w.+-]+)=(.*)", argument):
            yield assigned[1], assigned[2]
        yield from _NAMED_VALUE.findall(argument)


def _passwords(text: str) -> list[str]:
    return [form for password in _ADDRESS_PASSWORD.findall(text) for form in (password, unquote(password))]


def _random_parts(text: str) -> list[str]:
    """Runs of letters and digits that are no ordinary word or number."""
    runs = re.findall(r"[A-Za-z0-9]{8,}", text)
    return [run for run in runs if len(run) >= 24 or not (run.isalpha() or run.isdigit())]


def _encodings(content: bytes) -> Iterator[str]:
    yield content.hex()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(content).decode()
        # Within a longer text, as in a Basic authorization header, it may start at any of three offsets.
        for rest in (content[offset:] for offset in range(3)):
            if len(rest) >= 6:
                yield encode(rest[: len(rest) // 3 * 3]).decode()


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
