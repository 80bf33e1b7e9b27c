"""Whether the site answers as the terminal does, on the API history that ships.

    python benchmarks/site_answers.py SITE [--each 150] [--seed 0] [--texts FILE]

SITE is a folder that `repro site` wrote. Names whose facts changed are drawn from the history at
random. Each is looked up, and is put into errors of the usual kinds. FILE is a JSON list of more errors.
Every error that a grid measured is tried too.
"""

import argparse
import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from playwright.sync_api import sync_playwright

from repro.cli.report.api import READ, api_report
from repro.registry.api.facts import Key
from repro.registry.api.library import ApiHistory
from repro.registry.api.names import name_history
from repro.registry.api.package import PackageApi
from repro.registry.api.signatures import parse_signature
from repro.registry.breakage.requirements import DeclaredRequirements
from repro.registry.cache import LookupCache
from repro.registry.diagnosis import diagnose
from repro.registry.errors import InputError
from repro.registry.grids import Grid, load_grids
from repro.registry.grids.words import region_in_words
from repro.registry.lookup.grid_errors import regions_with_error
from repro.registry.lookup.matching import Pasted
from repro.registry.lookup.remedies import Adviser

ASK_ERROR = """(text) => reproResults.readAbout(text).then(
  ({ blames, notes, regions }) => ({ blames, notes, regions: regions.map(({ where }) => where) }))"""
ASK_NAME = "(name) => reproApi.ask('names', (api) => api.nameHistory(name, false))"
CHANGE = ("package", "name", "kind", "at", "before", "detail", "moved_to")


def drawn(history: ApiHistory, count: int, chance: random.Random) -> Iterator[tuple[PackageApi, Key]]:
    """Names whose facts changed, from each package alike."""
    packages = history.packages()
    leaves = {package: sorted(package.leaves()) for package in packages}
    while count:
        package = chance.choice(packages)
        stored = package.named(chance.choice(leaves[package]))
        if changed := [key for key, facts in stored.items() if key.is_name and len(facts) > 2 - chance.randrange(2)]:
            count -= 1
            yield package, chance.choice(changed)


def errors_about(package: PackageApi, key: Key, chance: random.Random) -> Iterator[str]:
    owner = key.holder.leaf if chance.random() < 0.8 else f"My{key.holder.leaf}"
    if key.is_module:
        errors = [f"ModuleNotFoundError: No module named '{key.dotted}'"]
    elif key.is_member:
        errors = [f"AttributeError: '{owner}' object has no attribute '{key.leaf}'"]
    else:
        errors = [f"ImportError: cannot import name '{key.leaf}' from '{key.owner}'"]
    signatures = [parse_signature(fact.parameters) for fact in package.timeline(key).values() if fact.parameters]
    if signatures:
        keywords = [signature.keywords for signature in signatures]
        keyword = chance.choice(sorted(set.union(*keywords) - set.intersection(*keywords)) or ["size"])
        called = f"{owner}.{key.leaf}" if key.is_member and chance.random() < 0.8 else key.leaf
        called += ".__init__" if key.leaf[0].isupper() else ""
        most = len(chance.choice(signatures).positional)
        errors += [
            f"TypeError: {called}() got an unexpected keyword argument '{keyword}'",
            f"TypeError: {called}() missing 1 required positional argument: '{keyword}'",
            f"TypeError: {called}() takes {most} positional arguments but {most + 1} were given",
        ]
    for error in errors:
        path = chance.choice([f"/env/python3.9/site-packages/{key.module.replace('.', '/')}", "/app/train"])
        frame = f'Traceback (most recent call last):\n  File "{path}.py", line 3, in run\n    self.{key.leaf}(x)\n'
        stated = f"{package.name}=={chance.choice(package.versions)}\n"
        yield chance.choice(["", "", stated]) + chance.choice(["", frame]) + error


def of_error(history: ApiHistory, grids: list[Grid], text: str) -> dict[str, object]:
    causes = diagnose(text, history)
    adviser = Adviser(causes.versions, grids, DeclaredRequirements(history, {}, causes.versions.keys(), None))
    blames = [asdict(adviser.for_blame(blame)) for blame in causes.blames]
    for blame in blames:
        blame |= {"change": {name: blame["change"][name] for name in CHANGE}, "advice": list(blame["advice"])}
    matching = regions_with_error(Pasted(text), grids, causes.versions)
    regions = [region_in_words(found.grid, found.region) for found in matching]
    return {"blames": blames, "notes": list(causes.notes), "regions": regions}


def of_name(history: ApiHistory, name: str) -> list[object] | None:
    try:
        found = name_history(history, name)
    except InputError:
        return None
    if found is None:
        return None
    changes = [[getattr(change, field) for field in CHANGE] for change in found.changes]
    return [str(api_report(found).answer).replace(f" {READ}", ""), changes, [*map(asdict, found.stretches)]]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("site", type=Path)
    parser.add_argument("--each", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--texts", type=Path)
    options = parser.parse_args()
    history, chance = ApiHistory.locate(), random.Random(options.seed)
    grids = load_grids(cache=LookupCache.locate())
    keys = list(drawn(history, options.each, chance))
    texts = json.loads(options.texts.read_text()) if options.texts else []
    texts += [error for package, key in keys for error in errors_about(package, key, chance)]
    texts += [str(region.raised) for grid in grids for region in grid.regions if region.raised]
    names = [chance.choice([key.dotted, key.dotted, f"{key.holder.leaf}.{key.leaf}", key.leaf]) for _, key in keys]
    differing = explained = 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{(options.site / 'index.html').resolve().as_uri()}?q=some+words")
        page.wait_for_selector("#matches[aria-busy=false]")
        for text in texts:
            expected, shown = of_error(history, grids, text), page.evaluate(ASK_ERROR, text)
            explained += bool(expected["blames"])
            if shown != expected:
                differing += 1
                print(f"{text}\n  terminal: {expected}\n  browser:  {shown}")
        for name in names:
            found = page.evaluate(ASK_NAME, name)
            changes = [[change[field] for field in CHANGE] for change in found.get("changes", ())]
            timeline = [found["answer"], changes, found["stretches"]] if "answer" in found else None
            if timeline != (known := of_name(history, name)):
                differing += 1
                print(f"{name}\n  terminal: {known}\n  browser:  {timeline}")
    print(f"{differing} answers differ, of {len(texts)} errors ({explained} with a change) and {len(names)} names.")


if __name__ == "__main__":
    main()
