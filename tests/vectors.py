"""The registry that vectors.toml describes."""

import tomllib
from pathlib import Path

from repro.registry.catalog import load_catalog
from repro.registry.published import publish
from tests.histories import LETTERS, PASSING, raising, results, write_case

VECTORS = {
    key: value
    for name in ("vectors.toml", "search_vectors.toml")
    for key, value in tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8")).items()
}
GROUPS = ("newly_hit", "fixed", "still_hit", "unknown", "conditional")
ALTERNATIVES = ("hits_none", "hits_nothing_new")
HOSTILE = '</script></pre>]]><img src=x onerror="alert(1)"> [link](javascript:alert(1)) `|` {{ 7*7 }} \x1b[2J\u202e'


def name_of(vector):
    return vector["name"]


def publish_vectors(folder):
    for case_id, given in VECTORS["cases"].items():
        table = dict(given)
        strip, gpu, tried = table.pop("strip"), table.pop("gpu", None), table.pop("tried", {})
        shown = [raising(*table.pop("raised"))] if "raised" in table else LETTERS["B"]
        options = {"yanked": VECTORS["cases"]["bent-widget"]["yanked"], "letters": {"B": shown, "F": [*shown, PASSING]}}
        table.pop("yanked", None)
        case = write_case(folder, case_id, **table)
        records = results(case, strip, **options)
        if gpu:
            records += results(case, gpu, device="cuda", **options)
        for variant, letters in tried.items():
            records += results(case, letters, variant, **options)
        publish(case, records)
    return load_catalog([folder])


def publish_hostile(folder):
    """A case with markup, Markdown and escape sequences wherever a stranger's text can go."""
    case = write_case(
        folder,
        "odd #1 & co",
        code=f"text = {HOSTILE!r}",
        title=HOSTILE,
        cause=HOSTILE,
        departures=[HOSTILE],
        source='https://example.org/"><img/src=x>',
        workarounds={"../<b>": HOSTILE},
    )
    options = {"letters": {"B": [raising("ValueError", f"widget is bent {HOSTILE}", HOSTILE)]}}
    options["companions"] = {HOSTILE: HOSTILE}
    publish(case, results(case, "pBp", **options) + results(case, "ppp", "../<b>", **options))
    return load_catalog([folder])
