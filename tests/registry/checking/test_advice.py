from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repro.registry.checking.advice import WayOut, pin_avoiding
from repro.registry.checking.upgrade import assess_upgrade
from repro.registry.history import histories_of, profile_of
from tests.histories import results, write_case


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return write_case(tmp_path_factory.mktemp("cases"))


def upgrade(case, records, old, new, **options):
    return assess_upgrade([profile_of(histories_of(case, records))], {"lib": old}, {"lib": new}, **options)


@given(st.text("pBFeu.", min_size=2, max_size=8), st.sets(st.integers(0, 7)), st.integers(0, 7))
def test_the_advised_release_is_known_to_pass_and_not_yanked(case, strip, yanked, target):
    records = results(case, strip, yanked=[f"1.{minor}" for minor in yanked])
    if advised := upgrade(case, records, "0.9", f"1.{target}").moves[0].hits_none:
        minor = int(advised.version[2:])
        assert minor not in yanked
        assert strip[minor] in "p."
        assert strip[: minor + 1].rstrip(".eu")[-1] == strip[minor:].lstrip(".eu")[0] == "p"


def test_a_release_is_suspect_if_another_case_fails_on_it_in_a_new_way_or_on_another_device(case, tmp_path):
    other = write_case(tmp_path, "other")

    def advised(records, device="cpu"):
        profiles = [profile_of(histories_of(case, results(case, "ppB", device=device)))]
        profiles.append(profile_of(histories_of(other, records)))
        return assess_upgrade(profiles, {"lib": "1.0"}, {"lib": "1.2"}, device).moves[0].hits_none.version

    assert advised(results(other, "pup")) == "1.1"
    assert advised(results(other, "pep")) == "1.0"
    assert advised(results(other, "pBp"), "cuda") == "1.0"


def test_a_release_that_does_not_fit_the_rest_is_not_advised(case):
    move = upgrade(case, results(case, "ppB"), "1.0", "1.2", fits=lambda versions: versions["lib"] != "1.1").moves[0]
    assert move.hits_none.version == move.hits_nothing_new.version == "1.0"


def test_a_release_for_another_python_is_not_advised(case):
    records = results(case, "pBp")
    [listed] = records.release_lists
    newest = listed.releases[2].model_copy(update={"requires_python": ">=3.12"})
    records.release_lists = [listed.model_copy(update={"releases": (*listed.releases[:2], newest)})]
    advised = [upgrade(case, records, "1.0", "1.1", python=minor).moves[0].hits_none for minor in ("3.10", "3.12")]
    assert [alternative.version for alternative in advised] == ["1.0", "1.2"]


@pytest.mark.parametrize(
    ("pin", "given_as"),
    [
        ("lib<1.1", WayOut("lib<1.1", True, "1.0")),
        ("lib>=1.4", WayOut("lib>=1.4", False, "1.4")),
        ("lib==1.3", None),
        ("lib<1.3", None),
    ],
)
def test_a_pin_is_passed_on_only_if_it_installs_and_admits_no_bad_release(case, pin, given_as):
    [impact] = upgrade(case, results(case, "puBpp", yanked=["1.3"]), "1.1", "1.2").findings
    assert pin_avoiding(replace(impact, profile=replace(impact.profile, pin=pin)), None) == given_as
