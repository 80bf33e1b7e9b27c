import base64
import html
import json
import shlex
from urllib.parse import quote, quote_plus

import pytest

from repro.registry.util.secrets import hide, shown_arguments, spellings


@pytest.mark.parametrize("secret", ["mad\ne/up 'é' \"<pw>\\", "made'up\tpw"])
@pytest.mark.parametrize(
    "escape",
    [
        *(str, repr, ascii, json.dumps, quote, quote_plus, html.escape, shlex.quote),
        lambda text: repr(text.encode()),
        lambda text: repr(json.dumps(text)),
        lambda text: base64.b64encode(text.encode()).decode(),
    ],
)
def test_an_escaped_secret_is_hidden_whole(secret, escape):
    assert hide(escape(secret), spellings([secret])).strip("b'\"") == "<secret>"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("--password abc", "--password <secret>"),
        ("--db-pass 123456", "--db-pass <secret>"),
        ("--api-key=madeup", "--api-key=<secret>"),
        ("hub.token=madeup", "hub.token=<secret>"),
        ("https://h/x?page=2&access_token=madeup&b=1", "https://h/x?page=2&access_token=<secret>&b=1"),
        ('{"token":"madeup"}', '{"token":"<secret>"}'),
        ("--db postgres://u:madeup@h/db", "--db postgres://h/db"),
        ("--max-new-tokens 2048 --tokenizer gpt2 --eos-token </s>", None),
    ],
)
def test_arguments_lose_their_secrets_and_keep_their_settings(given, shown):
    assert " ".join(shown_arguments(given.split())) == (shown or given)
