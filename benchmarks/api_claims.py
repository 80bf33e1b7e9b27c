"""Checks the API history against real imports in real environments.

    python benchmarks/api_claims.py [--claims 300] [--seed N] [--history DIR]

It takes each package in turn, draws two neighbouring releases, and draws changes between them. Each change makes two
claims: what the older release has, and what the newer one has. A third are about names, a third about members and a
third about parameters. torch, and what is compiled against it, is taken only at the rungs. Claims that the history
itself hedges ("cannot tell", "only under a condition") are not drawn. A change whose module does not import on both
sides, as for want of an optional dependency, is counted apart and replaced.

It exits 1 if fewer than 99% hold. It takes about 20 minutes and 25 GB of disk.
"""

import argparse
import json
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, pairwise
from pathlib import Path

from claims_probe import MARK

from repro.registry.api.facts import REQUIREMENTS, Key
from repro.registry.api.keywords import keyword_timeline
from repro.registry.api.library import SHIPPED, ApiHistory
from repro.registry.api.package import PackageApi
from repro.registry.api.surface import Presence
from repro.registry.api.timelines import Timeline, name_timeline
from repro.registry.case import load_target
from repro.runner.experiment import ProbeOptions
from repro.runner.planning.ladder import RUNGS
from repro.runner.running import run
from repro.runner.session import Session

KINDS = ("name", "member", "parameter")
REQUIRED_SHARE = 0.99
CHANGES_PER_PAIR = 3
"""Of each kind. More would need fewer environments, and see fewer releases."""
DRAWN_PER_PAIR = 8
WITHOUT_TORCH = {"numpy", "tokenizers", "huggingface-hub", "datasets"}


@dataclass(frozen=True)
class Drawn:
    kind: str
    key: Key
    keyword: str
    exists: tuple[bool, bool]
    """In the older and in the newer release."""

    @property
    def question(self) -> list[str]:
        return [self.kind, self.key.owner.rstrip("/").partition(":")[0], self._path, self.keyword]

    @property
    def _path(self) -> str:
        return ".".join(filter(None, [self.key.owner.partition(":")[2], self.key.leaf]))

    def __str__(self) -> str:
        return f"{self.kind} {self.key.dotted}{f'({self.keyword})' if self.keyword else ''}"


def testable_releases(package: PackageApi) -> list[str]:
    if package.name == "torch":
        return list(RUNGS)
    versions = [
        v for v in package.versions if (package.releases[v].date or "") >= "2023" and not package.releases[v].yanked
    ]
    if package.name in ("torchvision", "torchaudio"):
        needs = package.timeline(Key("torch", REQUIREMENTS))
        return [v for v in versions if v in needs and needs[v].text.removeprefix("torch==") in RUNGS]
    return versions


def changes_between(history: ApiHistory, package: PackageApi, pair: Sequence[str], rng: random.Random) -> list[Drawn]:
    old, new = map(package.facts, pair)
    keys = sorted(key for key in old.keys() | new.keys() if key.is_name and old.get(key) != new.get(key))
    keys = [key for key in keys if history.providing(key.module) and key.owner != "/"]
    rng.shuffle(keys)
    came_or_went = [key for key in keys if (key in old) != (key in new)]

    def drawn(kind: str, key: Key, timeline: Timeline, keyword: str = "") -> Iterator[Drawn]:
        sides = [timeline[version] for version in pair]
        is_firm = all(
            side.presence.certain and not side.ownerless and "conditional" not in side.flags for side in sides
        )
        if is_firm and sides[0].presence is not sides[1].presence:
            yield Drawn(
                kind, key, keyword, (sides[0].presence is Presence.PRESENT, sides[1].presence is Presence.PRESENT)
            )

    def of_presence(kind: str) -> Iterator[Drawn]:
        for key in came_or_went:
            if key.is_member == (kind == "member") and key.holder in old and key.holder in new:
                yield from drawn(kind, key, name_timeline(history, package, key.dotted))

    def of_parameters() -> Iterator[Drawn]:
        for key in (key for key in keys if key in old and key in new):
            surfaces = map(package.surface, pair)
            before, after = (surface.signature(surface.find(key.dotted)) for surface in surfaces)
            if before and after and (differing := sorted((before.keywords ^ after.keywords) - {"self", "cls"})):
                keyword, function = rng.choice(differing), name_timeline(history, package, key.dotted)
                yield from drawn("parameter", key, keyword_timeline(history, package, function, keyword), keyword)

    groups = (of_presence("name"), of_presence("member"), of_parameters())
    return [change for group in groups for change in islice(group, DRAWN_PER_PAIR)]


def observed(session: Session, package: str, version: str, changes: Sequence[Drawn]) -> list[object]:
    requirements = [f"{package}=={version}", *([] if package in WITHOUT_TORCH else ["numpy", "scipy"])]
    requirements += [] if package in WITHOUT_TORCH or package.startswith("torch") else ["torch"]
    options = ProbeOptions(
        requirements=requirements, arguments=[json.dumps([c.question for c in changes])], timeout=600
    )
    result = run(session, load_target(Path(__file__).with_name("claims_probe.py")), options)
    output = result.reading.evidence.output if result.reading and result.reading.evidence else ""
    if MARK not in output:
        return [f"no run: {result.verdict.detail}"] * len(changes)
    return list(json.loads(output.rpartition(MARK)[2].partition("\n")[0]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--claims", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--history", type=Path, default=SHIPPED)
    given = parser.parse_args()
    rng, quota = random.Random(given.seed), given.claims // len(KINDS)
    names = [package.name for package in ApiHistory([given.history]).packages()]
    rng.shuffle(names)
    checked: Counter[str] = Counter()
    held: Counter[str] = Counter()
    not_importable = 0
    releases: set[tuple[str, str]] = set()
    with Session() as session:
        for name in cycle(names):
            if all(checked[kind] >= quota for kind in KINDS):
                break
            history = ApiHistory([given.history])
            pair = rng.choice(list(pairwise(testable_releases(history.package(name)))))
            changes = [c for c in changes_between(history, history.package(name), pair, rng) if checked[c.kind] < quota]
            if not changes:
                continue
            sides = [observed(session, name, version, changes) for version in pair]
            here: Counter[str] = Counter()
            for change, *seen in zip(changes, *sides, strict=True):
                if here[change.kind] >= CHANGES_PER_PAIR or checked[change.kind] >= quota:
                    continue
                if reasons := [side for side in seen if not isinstance(side, bool)]:
                    not_importable += 1
                    print(f"  not checked: {change} ({reasons[0]})")
                    continue
                here[change.kind] += 1
                for version, claimed, exists in zip(pair, change.exists, seen, strict=True):
                    releases.add((name, version))
                    checked[change.kind] += 1
                    held[change.kind] += claimed == exists
                    if claimed != exists:
                        print(f"  WRONG: {name} {version} {'lacks' if claimed else 'has'} the {change}")
            print(f"{name} {' and '.join(pair)}: {held.total()} of {checked.total()} so far", flush=True)
    for kind in KINDS:
        print(f"{kind}s: {held[kind]} of {checked[kind]} hold")
    packages = {name for name, _ in releases}
    print(f"{len(releases)} releases of {len(packages)} packages; {not_importable} changes could not be imported.")
    return held.total() < REQUIRED_SHARE * checked.total()


if __name__ == "__main__":
    sys.exit(main())
