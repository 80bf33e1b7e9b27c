"""The home page's weight, and how soon a search answers, with 400 cases.

    python benchmarks/site_search.py [--cases 400] [--repeats 5]

The shipped cases are copied, with their results, until there are enough. Each copy has words of its own, so that the
vocabulary grows as it would. A time runs from the paste to the frame that shows the cases, in Chromium, from file://.
What was read from releases follows later, and is timed too. The main thread's CPU time is given as well, which
depends less on the machine's load. It needs the `browser` extra.
"""

import argparse
import itertools
import random
import shutil
import statistics
import string
import tempfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.sync_api import Browser, sync_playwright

from repro.registry.api.library import ApiHistory
from repro.registry.cache import LookupCache
from repro.registry.catalog import load_catalog
from repro.registry.grids import load_grids
from repro.registry.history import profile_of
from repro.registry.knowledge import known_histories
from repro.registry.lookup.clues import clues_of
from repro.site.contents import SiteContents
from repro.site.home_page import write_home
from repro.site.package_page import events_of, package_page
from repro.site.render import Renderer
from repro.site.upgrade_page import write_upgrade

MOST_KILOBYTES, MOST_MILLISECONDS = 300, 200
OWN_WORDS = 12
FRAME = '  File "/env/site-packages/transformers/trainer.py", line 2171, in train\n    return inner_training_loop(\n'
QUERIES = {
    "a typo": "gema2 dtype",
    "a common word": "model",
    "a sentence": "torch.load fails after upgrade to 2.6",
    "a partial error": "ImportError: cannot import HybridCache",
    "a long traceback": f"{FRAME * 40}ImportError: cannot import name 'cached_download' from 'huggingface_hub'",
    "a version": "transformers 4.47",
    "a mistyped name": "transformers.Trainr",
    "a mistyped class": "AutoTokenzier",
}
READY = """async () => {
  const start = performance.now();
  document.getElementById("query").dispatchEvent(new FocusEvent("focus"));
  while (!window.reproResults) await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""
TIMED = """async ([text, isWhole]) => {
  const [query, matches] = ["query", "matches"].map((id) => document.getElementById(id));
  const painted = async (isDone) => {
    do await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    while (!isDone());
    return performance.now() - start;
  };
  const start = performance.now();
  // The history is held back, so that the CPU time until the cases show is theirs alone.
  if (isWhole) {
    window.release();
    return painted(() => matches.ariaBusy === "false");
  }
  const [{ readAbout }, held] = [reproResults, new Promise((resolve) => (window.release = resolve))];
  reproResults.readAbout = (asked) => held.then(() => readAbout(asked));
  query.value = text;
  query.dispatchEvent(new InputEvent("input", { inputType: "insertFromPaste" }));
  return painted(() => document.getElementById("match-count").textContent);
}"""


def write_site(folder: Path, count: int) -> None:
    """Only the pages that a search needs."""
    histories = [known_histories(case, None) for case in load_catalog().cases.values()]
    shipped = [(profile_of(known), clues_of(known), known) for known in histories]
    chance, profiles, clues, events = random.Random(0), [], [], []
    for number, (profile, clue, known) in zip(range(count), itertools.cycle(shipped)):
        name = f"{profile.case.id}-{number}"
        words = tuple("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(OWN_WORDS))
        profiles.append(replace(profile, case=replace(profile.case, id=name)))
        clues.append(replace(clue, id=name, body=(*clue.body, *words), words=(*clue.words, *words)))
        events += events_of(profiles[-1], known)
    history = ApiHistory.locate()
    names = {profile.case.package for profile in profiles} | {package.name for package in history.packages()}
    packages = [package_page(history.package(name), profiles, events) for name in sorted(names)]
    cache, renderer = LookupCache.locate(), Renderer(folder)
    contents = SiteContents(profiles, clues, packages, events, 0, history, cache, load_grids(cache=cache))
    write_upgrade(renderer, contents)
    write_home(renderer, contents)
    renderer.assets()


def visit(browser: Browser, home: Path, text: str) -> tuple[list[float], list[float]]:
    """The kilobytes before and after the search, and its milliseconds, on a page that has answered nothing yet."""
    with browser.new_context(viewport={"width": 1366, "height": 657}) as context:
        page, loaded = context.new_page(), set()
        page.on("request", lambda request: loaded.add(Path(url2pathname(urlsplit(request.url).path))))
        page.goto(home.as_uri(), wait_until="networkidle")
        weights = [sum(path.stat().st_size for path in loaded) / 1000]
        session = context.new_cdp_session(page)
        session.send("Performance.enable")

        def cpu() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(1000 * float(metric["value"]) for metric in metrics if metric["name"] == "ThreadTime")

        times = []
        for script, argument in ((READY, None), (TIMED, [text, False]), (TIMED, [text, True])):
            before = cpu()
            times += [page.evaluate(script, argument), cpu() - before]
        return [*weights, sum(path.stat().st_size for path in loaded) / 1000], times


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cases", type=int, default=400)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_site(Path(scratch), options.cases)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        slowest = heaviest = 0.0
        for label, text in QUERIES.items():
            runs = [visit(browser, Path(scratch, "index.html"), text) for _ in range(options.repeats)]
            medians = [statistics.median(times[place] for _, times in runs) for place in range(6)]
            ready, cases, more = (f"{medians[place]:4.0f} ms ({medians[place + 1]:3.0f} CPU)" for place in (0, 2, 4))
            slowest, heaviest = max(slowest, medians[2]), max(heaviest, runs[0][0][0])
            loaded = f"{runs[0][0][1]:5.0f} kB by then; {ready} from the focus until it could search"
            print(f"{label:17} {cases}; {more} more for the history; {loaded}")
    print(f"The home page loads {heaviest:.0f} kB (the limit is {MOST_KILOBYTES}).")
    print(f"The slowest search answers in {slowest:.0f} ms (the limit is {MOST_MILLISECONDS}).")
    raise SystemExit(heaviest >= MOST_KILOBYTES or slowest >= MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
