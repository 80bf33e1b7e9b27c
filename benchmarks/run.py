"""repro against the baseline, on the same machine in the same run.

    python benchmarks/run.py [--only PART...] [--loop-repeats 3] [--folder DIR] [--uv-cache DIR]

It takes over an hour and 30 GB of disk, and needs an otherwise idle machine.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import catalogue
import scale
from baseline import Baseline
from product import Product

from repro.registry.catalog import load_catalog
from repro.registry.filesystem import Home
from repro.registry.model import Release
from repro.runner.index.ranges import releases_in_range
from repro.runner.session import Session, Settings

GEMMA = "gemma2-static-cache"
MATRIX_CASES = (GEMMA, "llama31-pad-list", "bf16-cache-drift")
MATRIX_FIRST, MATRIX_SIZE = "4.52.1", 20
BISECT = ("bisect", GEMMA, "--pkg", "transformers", "--json")
REPEATS = 3
PARTS = ("search", "matrix", "catalogue", "scale")

Comparison = Callable[[Product, Baseline, list[Release]], Iterator[str]]


def search(product: Product, baseline: Baseline, releases: list[Release]) -> Iterator[str]:
    if not product.uv_cache.exists():
        product.run(*BISECT, "--fresh")
    # --fresh, because published boundaries would hand repro the answer.
    fresh = product.medians(REPEATS, *BISECT, "--fresh")
    guided = product.medians(1, *BISECT)
    probes = product.run(*BISECT).answer["results"][0]["probes"]
    repeat, usage = product.median_seconds(*BISECT), product.median_seconds("--help")
    yield f"A repeated bisect: {probes} probes, {repeat:.2f} s; --help {usage:.3f} s ({repeat / usage:.1f}x)"
    fix = baseline.find_fix(load_catalog().case(GEMMA), releases)
    for name, ours in (("--fresh", fresh), ("with published boundaries", guided)):
        (result,) = ours.answer["results"]
        if result["transitions"][-1]["at"] != fix:
            raise RuntimeError(f"The answers differ: {result['transitions']} against {fix}.")
        yield (
            f"Gemma bisect, {name}: {fix} shown at {ours.boundary_seconds:.0f} s"
            f" ({baseline.seconds / ours.boundary_seconds:.1f}x), all done at {ours.seconds:.0f} s"
            f" ({baseline.seconds / ours.seconds:.2f}x), {result['probes']} probes;"
            f" baseline {baseline.seconds:.0f} s, {baseline.runs} runs"
        )


def matrix(product: Product, baseline: Baseline, releases: list[Release]) -> Iterator[str]:
    cases = [load_catalog().case(name) for name in MATRIX_CASES]
    releases = releases[[release.version for release in releases].index(MATRIX_FIRST) :][:MATRIX_SIZE]
    span = ("--from", releases[0].version, "--to", releases[-1].version)
    # A script that does nothing, beside the same packages, fills the cache without compiling anything.
    idle = product.folder / "idle.py"
    idle.write_text(cases[0].script.source.partition("\n# ///\n")[0] + "\n# ///\n")
    product.run("matrix", str(idle), *span, "--variants", "none")
    ours = product.medians(REPEATS, "matrix", *MATRIX_CASES, *span, "--variants", "none", "--fresh", "--json")
    first, again = product.overheads(load_catalog().target(str(idle)), releases)
    yield f"Own cost per probe: {first:.2f} s with a new plan and environment, {again:.2f} s in one that exists"
    theirs = {
        (case.id, release.version): outcome
        for release in releases
        for case, outcome in zip(cases, baseline.probe(cases, release), strict=True)
    }
    differing = [cell for cell in ours.answer["results"] if theirs[cell["case"], cell["release"]] != cell["outcome"]]
    yield (
        f"Three cases on {len(releases)} releases: {ours.seconds:.0f} s, {ours.answer['probes']} probes;"
        f" baseline {baseline.seconds:.0f} s ({baseline.seconds / ours.seconds:.1f}x);"
        f" outcomes that differ: {differing or 'none'}"
    )


def compared(comparison: Comparison, folder: Path, uv_cache: Path, repeats: int) -> Iterator[str]:
    with Session(Settings(home=Home(folder / "lists", folder / "lists"))) as session:
        reported = load_catalog().case(GEMMA).table.reported["transformers"]
        releases = releases_in_range(session.releases, "transformers", first=reported)
    for name in ("repro", "baseline"):
        (folder / name).mkdir(exist_ok=True)
    yield from comparison(Product(folder / "repro", uv_cache), Baseline(folder / "baseline", repeats), releases)
    shutil.rmtree(folder / "baseline")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--loop-repeats", type=int, default=REPEATS, help="Of the plain loop, which takes longest.")
    parser.add_argument("--folder", help="Where the caches go; by default the temporary folder.")
    parser.add_argument("--uv-cache", type=Path, help="For repro's side: one that has the downloads already.")
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    figures = []
    with tempfile.TemporaryDirectory(dir=given.folder) as temporary:
        folder = Path(temporary)
        compare = partial(
            compared, folder=folder, uv_cache=given.uv_cache or folder / "cache", repeats=given.loop_repeats
        )
        parts: dict[str, Callable[[], Iterable[str]]] = {
            "search": partial(compare, search),
            "matrix": partial(compare, matrix),
            "catalogue": catalogue.figures,
            "scale": lambda: [scale.report(scale.measure_scale())],
        }
        for name in given.only:
            for figure in parts[name]():
                print(figure, flush=True)
                figures.append(figure)
    print("", *figures, sep="\n")


if __name__ == "__main__":
    main()
