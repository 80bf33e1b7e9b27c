"""The search on real git graphs, with each commit's outcome read from a table."""

import random

import pytest

from repro.registry.verdict import Outcome, Verdict
from repro.runner.commits.repository import Repository
from repro.runner.host.process import Stop
from repro.runner.search.graph import GraphSearch
from tests.repositories import Repo

OUTCOMES = {"p": Outcome.PASS, "b": Outcome.BUG, "e": Outcome.OTHER_ERROR, "x": Outcome.UNAVAILABLE}


class TableSampler:
    """The letter f is a bug that shows in every other run."""

    def __init__(self, repo):
        self.repo = repo
        self.seen = {}

    def sample(self, totals, steps_left):
        for commit, total in totals.items():
            runs, letter = self.seen.setdefault(commit, []), self.repo.letters[self.repo.name_of(commit)]
            while len(runs) < total:
                runs.append(Verdict(OUTCOMES["pb"[len(runs) % 2] if letter == "f" else letter]))


def opened(repo):
    return Repository(str(repo.path), repo.path.parent, Stop())


def search(tmp_path, graph, **options):
    repo = Repo(tmp_path / "repo").graph(graph)
    sampler = TableSampler(repo)
    found = GraphSearch(opened(repo), sampler, **options).locate(repo["old"], repo["new"])
    answers = [
        (t.kind, repo.name_of(t.before), repo.name_of(t.at), sorted(map(repo.name_of, t.untestable + t.not_run)))
        for t in (each.transition for each in found)
    ]
    return answers, {repo.name_of(commit): len(runs) for commit, runs in sampler.seen.items()}


GRAPHS = {
    "on a side branch": ("old=p a=p s=p<old t=b u=b m=b<a,u new=b", ("broke", "s", "t", [])),
    "on a branch of a branch": ("old=p s=p t=b<old n=b<s,t a=p<old new=b<a,n", ("broke", "old", "t", [])),
    "in the merge itself": ("old=p a=p s=p<old m=b<a,s new=b", ("broke", "a", "m", [])),
    "in the third parent": ("old=b a=b s=b<old t=p<old new=p<a,s,t", ("fixed", "old", "t", [])),
    "beside a branch with an older bug": ("r=b s=b t=b u=b old=p<r m=p<old,u c=b new=b", ("broke", "m", "c", [])),
    "in a merge that brings an old bug back": ("r=b s=b old=p<r m=b<old,s new=b", ("broke", "old", "m", [])),
    "after a release branch forked": ("base=b old=b a=b<base c=p new=p", ("fixed", "a", "c", [])),
    "on the release branch alone": ("base=b r=b s=p old=p a=b<base new=b", ("fixed", "r", "s", [])),
    "before the release branch was merged": ("base=p old=p a=p<base c=b m=b<c,old new=b", ("broke", "a", "c", [])),
    "past an untestable fork": ("base=x old=b a=b<base c=p new=p", ("fixed", "a", "c", [])),
    "on either side of an untestable fork": ("base=x old=b new=p<base", ("fixed", "old", "new", ["base", "old"])),
    "within a gap": ("old=p a=x c=p d=x e=e f=b new=b", ("broke", "c", "f", ["d", "e"])),
    "under an untestable merge": ("old=p s=p t=b a=p<old m=x<a,t new=b", ("broke", "s", "t", [])),
    "under an untestable tip": ("old=p s=b t=x a=p<old new=b<a,t", ("broke", "old", "s", [])),
    "in an untestable branch or its merge": ("old=p s=p t=x a=p<old new=b<a,t", ("broke", "a", "new", ["t"])),
}


@pytest.mark.parametrize("where", GRAPHS)
def test_the_change_is_found(tmp_path, where):
    graph, answer = GRAPHS[where]
    assert search(tmp_path, graph)[0] == [answer]


@pytest.mark.parametrize("width", [1, 3])
def test_it_halves_steps_round_a_long_untestable_stretch_and_confirms(tmp_path, width):
    letters = "p" * 40 + "x" * 60 + "p" * 10 + "b" * 40
    graph = "old=p " + " ".join(f"c{number}={letter}" for number, letter in enumerate(letters)) + " new=b"
    answers, runs = search(tmp_path, graph, width=width)
    assert answers == [("broke", "c109", "c110", [])]
    assert (runs["c109"], runs["c110"]) == (4, 4)
    assert len(runs) <= 16 + 4 * width


def test_a_lucky_pass_does_not_move_the_boundary(tmp_path):
    answers, runs = search(tmp_path, "old=p a=p c=f d=f e=f g=f new=b")
    assert answers == [("broke", "a", "c", [])]
    assert runs["a"] > 10


@pytest.mark.parametrize("seed", range(8))
def test_on_a_random_graph_the_culprit_is_named_or_in_the_gap(tmp_path, seed):
    chance, ancestors, words = random.Random(seed), {"old": {"old"}}, []
    for name in [*(f"c{number}" for number in range(25)), "new"]:
        parents = chance.sample(list(ancestors)[-5:], min(len(ancestors), chance.choice([1, 1, 2])))
        ancestors[name] = {name}.union(*(ancestors[parent] for parent in parents))
        words.append((name, ",".join(parents)))
    culprit = chance.choice(sorted(ancestors["new"] - {"old"}))
    untestable = set(chance.sample(sorted(ancestors.keys() - {"old", "new"}), seed))
    letter = {name: "x" if name in untestable else "pb"[culprit in ancestors[name]] for name in ancestors}
    ((_, _, at, gap),), _ = search(tmp_path, "old=p " + " ".join(f"{n}={letter[n]}<{ps}" for n, ps in words))
    assert culprit in [at, *gap]
    assert letter[at] == "b"
    assert not gap or untestable & set(gap)


def test_a_version_finds_its_tag_and_not_another_projects(tmp_path):
    repo = Repo(tmp_path / "repo").graph("v1.0=p my_widget-1.1.0=p rel_1_2=p gear-1.3=p v1.4rc1=p")
    found = [opened(repo).release_commit("my-widget", version) for version in ("1.0.0", "1.1", "1.2", "1.3", "1.4")]
    assert found == [repo["v1.0"], repo["my_widget-1.1.0"], repo["rel_1_2"], None, None]
