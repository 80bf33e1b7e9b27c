from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from repro.registry.model import Change, Release
from repro.registry.verdict import Outcome, State, Verdict, avoiding, states_of, undoing
from repro.registry.verdict.inference import line_breaks
from repro.runner.search.line import Strategy, search

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
STATES = {"p": State.PASS, "o": State.INFERRED_PASS, "b": State.BUG, "e": State.OTHER_ERROR, ".": State.NOT_RUN}


def pin_for(letters, yanked=(), versions=None):
    versions = versions or [f"1.{minor}" for minor in range(len(letters))]
    releases = [Release(version=version, yanked=index in yanked) for index, version in enumerate(versions)]
    return avoiding("lib", releases, dict(zip(versions, map(STATES.get, letters), strict=True))), releases


def admitted(pin, releases):
    return [release for release in releases if release.version in Requirement(pin.requirement).specifier]


@pytest.mark.parametrize(
    ("letters", "yanked", "requirement", "remark"),
    [
        ("ppbb", (), "lib<1.2", "a downgrade from 1.3, to 1.1"),
        (".ppb", (), "lib>=1.1,<1.3", "a downgrade"),
        ("bpp..", (), "lib>=1.1,<=1.2", "It stops at 1.2"),
        ("bpe", (), "lib==1.1", "It stops at 1.1"),
        ("bpop", (), "lib>=1.1", "1 release that passed by inference"),
        ("bp", (1,), "lib==1.1", "1.1 is yanked"),
        ("pbp", (2,), "lib<1.1", "a downgrade"),
    ],
)
def test_a_pin_says_what_it_costs(letters, yanked, requirement, remark):
    pin, _ = pin_for(letters, yanked)
    assert pin.requirement == requirement
    assert remark in " ".join(pin.remarks)


def test_local_builds_of_one_release_are_told_apart():
    assert pin_for("bp", versions=["1.1+cpu", "1.1+cuda"])[0].requirement == "lib==1.1+cuda"
    assert pin_for("pb", versions=["1.0+acme", "1.1+acme"])[0].requirement == "lib<1.1"


def test_a_missing_package_is_added_and_not_capped():
    assert undoing([Change("click", "8.3.3", None)]).requirement == "click"


@seeded
@given(st.text("ppobe.", min_size=1, max_size=30), st.sets(st.integers(0, 29)))
def test_a_pin_admits_only_releases_that_pass_and_can_be_installed(letters, yanked):
    pin, releases = pin_for(letters, yanked)
    assert (pin is not None) == ("b" in letters and bool({"p", "o"} & set(letters)))
    if pin:
        inside = admitted(pin, releases)
        assert {letters[releases.index(release)] for release in inside} <= {"p", "o"}
        assert not all(release.yanked for release in inside) or pin.requirement == f"lib=={inside[0].version}"


@st.composite
def histories(draw):
    """Lines of development. One may go on after the next has begun, and a fix reaches each at its own time, if ever."""
    releases, bad = [], set()
    for line in range(draw(st.integers(1, 6))):
        size, overlaps = draw(st.integers(1, 6)), draw(st.booleans())
        fixed = draw(st.integers(0, size))
        for patch in range(size):
            version = f"1.{line}.{patch}" if overlaps else f"{line + 2}.0.{patch}"
            day = 10 * line + patch + (1000 - 20 * line if overlaps and patch == size - 1 else 0)
            uploaded = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=day)
            releases.append(Release(version=version, uploaded=uploaded, yanked=draw(st.integers(0, 5)) == 0))
            bad |= {version} if patch < fixed else set()
    return sorted(releases, key=lambda release: tuple(map(int, release.version.split(".")))), bad


@seeded
@given(histories().filter(lambda history: history[1]), st.data())
def test_after_a_search_of_any_history_no_pin_admits_a_bad_release(history, data):
    releases, bad = history
    start, width = data.draw(st.sampled_from(sorted(bad))), data.draw(st.integers(1, 3))

    def probe(batch, steps_left):
        return {version: Verdict(Outcome.BUG if version in bad else Outcome.PASS) for version in batch}

    strategy = Strategy(start=start, width=width, oldest=False, breaks=list(line_breaks(releases)))
    verdicts = search([release.version for release in releases], probe, strategy, {})
    pin = avoiding("lib", releases, states_of(releases, verdicts))
    assert pin is None or bad.isdisjoint(release.version for release in admitted(pin, releases))
