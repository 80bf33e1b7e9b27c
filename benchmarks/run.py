"""repro against the baseline, on the same machine in the same run.

    python benchmarks/run.py [--only search matrix scale] [--folder DIR]

It takes about 45 minutes and 30 GB of disk, and needs an otherwise idle machine.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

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
UNREACHABLE_PROXY = "http://127.0.0.1:9"


def search(product: Product, baseline: Baseline, releases: list[Release]) -> Iterator[str]:
    # --fresh, because published boundaries would hand repro the answer.
    cold = product.run(*BISECT, "--fresh")
    product.forget()
    warm = product.run(*BISECT, "--fresh")
    repeated = product.run(*BISECT).answer["results"][0]["probes"]
    repeat = product.median_seconds(*BISECT)
    offline = product.median_seconds(*BISECT, HTTPS_PROXY=UNREACHABLE_PROXY, https_proxy=UNREACHABLE_PROXY)
    product.forget()
    guided = product.run(*BISECT)
    fix = baseline.find_fix(load_catalog().case(GEMMA), releases)
    for name, ours, theirs in (
        ("empty caches", cold, baseline.cold),
        ("downloads cached", warm, baseline.warm),
        ("downloads cached, published boundaries used", guided, baseline.warm),
    ):
        (result,) = ours.answer["results"]
        if result["transitions"][-1]["at"] != fix:
            raise RuntimeError(f"The answers differ: {result['transitions']} against {fix}.")
        yield (
            f"Gemma bisect, {name}: {fix} shown at {ours.boundary_seconds:.0f} s"
            f" ({theirs.seconds / ours.boundary_seconds:.1f}x), all done at {ours.cost.seconds:.0f} s,"
            f" {result['probes']} probes, {ours.cost.gigabytes:.1f} GB; baseline {theirs.seconds:.0f} s,"
            f" {baseline.runs} runs, {theirs.gigabytes:.1f} GB, {len(baseline.torch_builds)} torch builds"
        )
    yield f"A repeated bisect: {repeated} probes, {repeat:.2f} s; {offline:.2f} s offline"
    yield f"repro --help: {product.median_seconds('--help'):.3f} s"


def matrix(product: Product, baseline: Baseline, releases: list[Release]) -> Iterator[str]:
    cases = [load_catalog().case(name) for name in MATRIX_CASES]
    releases = releases[[release.version for release in releases].index(MATRIX_FIRST) :][:MATRIX_SIZE]
    span = ("--from", releases[0].version, "--to", releases[-1].version, "--variants", "none", "--fresh", "--json")
    # A script that does nothing, beside the same packages, fills the cache without compiling anything.
    idle = product.folder / "idle.py"
    idle.write_text(cases[0].script.source.partition("\n# ///\n")[0] + "\n# ///\n")
    product.run("matrix", str(idle), *span)
    product.forget()
    ours = product.run("matrix", *MATRIX_CASES, *span)
    first, again = product.overheads(load_catalog().target(str(idle)), releases)
    theirs = {(case.id, release.version): baseline.probe(case, release) for release in releases for case in cases}
    differing = [cell for cell in ours.answer["results"] if theirs[cell["case"], cell["release"]] != cell["outcome"]]
    yield (
        f"Three cases on {len(releases)} releases: {ours.cost.seconds:.0f} s; baseline {baseline.warm.seconds:.0f} s"
        f" ({baseline.warm.seconds / ours.cost.seconds:.1f}x); outcomes that differ: {differing or 'none'}"
    )
    yield f"Own cost per probe: {first:.2f} s with a new plan and environment, {again:.2f} s in one that exists"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--only", nargs="+", choices=["search", "matrix", "scale"], default=["search", "matrix", "scale"]
    )
    parser.add_argument("--folder", help="Where the caches go; by default the temporary folder.")
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    figures = []
    with tempfile.TemporaryDirectory(dir=given.folder) as temporary:
        folder = Path(temporary)
        with Session(Settings(home=Home(folder / "lists", folder / "lists"))) as session:
            releases = releases_in_range(
                session.releases, "transformers", first=load_catalog().case(GEMMA).table.reported["transformers"]
            )
        (folder / "repro").mkdir()
        for name, comparison in (("search", search), ("matrix", matrix)):
            if name in given.only:
                (folder / "baseline").mkdir()
                for figure in comparison(Product(folder / "repro"), Baseline(folder / "baseline"), releases):
                    print(figure, flush=True)
                    figures.append(figure)
                shutil.rmtree(folder / "baseline")
    if "scale" in given.only:
        figures.append(scale.report(scale.measure_scale()))
    print("", *figures, sep="\n")


if __name__ == "__main__":
    main()
