import pytest

from repro.registry.checking.standing import EFFECTS
from repro.registry.checking.upgrade import assess_upgrade, upgraded
from repro.registry.errors import InputError
from repro.registry.history import histories_of
from repro.registry.history.profile import profile_of
from repro.registry.lookup import load_profiles
from tests.histories import results, write_case
from tests.vectors import ALTERNATIVES, GROUPS, VECTORS, name_of, publish_vectors


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    return load_profiles(publish_vectors(tmp_path_factory.mktemp("cases")).cases.values())


@pytest.mark.parametrize("vector", VECTORS["upgrades"], ids=name_of)
def test_shared_vector(profiles, vector):
    upgrade = assess_upgrade(profiles, vector["before"], vector["after"], vector.get("device", "cpu"))
    groups = {effect: [impact for impact in upgrade.findings if impact.change == effect] for effect in EFFECTS}
    groups["conditional"] = upgrade.conditional
    assert {name: [each.profile.case.id for each in group] for name, group in groups.items()} == {
        name: vector.get(name, []) for name in GROUPS
    }
    moves = {move.package: move for move in upgrade.moves}
    for kind in ALTERNATIVES:
        for package, version in vector.get(kind, {}).items():
            alternative = getattr(moves[package], kind)
            assert (alternative.version if alternative else "") == version


def test_an_ignored_case_is_set_aside_and_blocks_no_release(profiles):
    upgrade = assess_upgrade(profiles, {"lib": "1.0"}, {"lib": "1.2"}, ignore={"bent-widget": "We have no widgets."})
    assert upgrade.findings == ()
    assert [(each.change, reason) for each, reason in upgrade.ignored] == [("newly_hit", "We have no widgets.")]
    assert upgrade.moves[0].hits_none.version == "1.2"


def test_a_case_that_needs_a_gpu_is_judged_by_gpu_results(tmp_path):
    case = write_case(tmp_path, needs={"gpu": True})
    profile = profile_of(histories_of(case, results(case, "uu") + results(case, "pB", device="cuda")))
    [finding] = assess_upgrade([profile], {"lib": "1.0"}, {"lib": "1.1"}).findings
    assert (finding.change, finding.device, profile.device) == ("newly_hit", "cuda", "cuda")


@pytest.mark.parametrize(("asked", "version"), [("LIB==9.0", "9.0"), ("lib", "1.10"), ("lib<1.7", "1.5")])
def test_a_range_means_its_newest_release_that_is_not_yanked(profiles, asked, version):
    assert upgraded(profiles, {"lib": "1.0", "glue": "2"}, [asked]) == {"lib": version, "glue": "2"}


@pytest.mark.parametrize("asked", [["lib>9"], ["libb"], ["lib==1.1", "lib==1.2"], ["lib @ https://example.org/a.zip"]])
def test_a_target_that_names_no_single_release_is_refused(profiles, asked):
    with pytest.raises(InputError, match="lib"):
        upgraded(profiles, {}, asked)


def test_a_workaround_is_credited_only_where_it_was_run_against_the_bug(profiles):
    [workaround] = profiles[0].workarounds
    assert [str(trial) for trial in workaround.trials["cpu"]] == ["does not help on 1.2", "works on 1.4 to 1.5"]
    assert [each for each in ("1.0", "1.2", "1.3", "1.4") if workaround.trial_on(each, "cpu")] == ["1.2", "1.4"]


def test_a_sampled_workaround_says_so(tmp_path):
    case = write_case(tmp_path, workarounds={"unbend": "Unbend it."})
    [workaround] = profile_of(histories_of(case, results(case, "BBBB") + results(case, "p..p", "unbend"))).workarounds
    assert str(workaround.trials["cpu"][0]) == "works on 1.0 to 1.3 (measured on 2 of these 4 releases)"
