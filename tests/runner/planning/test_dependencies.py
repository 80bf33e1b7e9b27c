"""The needs among changes, read from the loopback index."""

import pytest
from packaging.requirements import Requirement

from repro.registry.model import PYTHON_UNIT, Environment
from repro.runner.planning import Resolved
from repro.runner.planning.dependencies import Dependencies
from repro.runner.reading.requirements import RequirementReader
from repro.runner.session import Session


def plan(pins, python="3.11"):
    return Resolved(Environment(python=python, packages=dict(pin.split("==") for pin in pins.split())))


def needs(old, new, asked=(), events=None):
    with Session() as session:
        reader = RequirementReader(session.indexes, session.store, ([] if events is None else events).append)
        dependencies = Dependencies(reader, session.releases, session.prober.host.platform, session.stop)
        return dict(dependencies.graph(old, new, [*map(Requirement, asked)]).needs)


@pytest.fixture
def gears(repro, index):
    index.add_history("gear", "pp")
    return plan("widget==1.0 gear==1.0"), plan("widget==2.0 gear==1.1")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("gear", "Gear>=1.1", {"widget": {"gear"}}),
        ("gear<1.1", "gear", {"gear": {"widget"}}),
        ("gear==1.0", "gear==1.1", {"widget": {"gear"}, "gear": {"widget"}}),
        ("gear>=5", "gear<1", {}),
        ("gear<1.1; python_version < '3'", "gear>=1.1; extra == 'fast'", {}),
        ("gear ~~ 1", "gear @ https://example.org/gear.whl", {}),
    ],
)
def test_a_need_is_a_requirement_that_only_its_own_side_meets(index, gears, old, new, expected):
    index.add("widget", "1.0", requires=[old])
    index.add("widget", "2.0", requires=[new])
    assert needs(*gears) == expected


def test_packages_of_one_side_follow_their_parents_through_extras(repro, index):
    index.add("widget", "1.0", requires=["gear[web]"])
    index.add("widget", "2.0", requires=["fresh; extra == 'fast'"])
    index.add("gear", "1.0", requires=["stale; extra == 'web'"])
    for name in ("stale", "fresh"):
        index.add(name, "1.0")
    found = needs(plan("widget==1.0 gear==1.0 stale==1.0"), plan("widget==2.0+cpu fresh==1.0"), ["widget[fast]"])
    assert found == {"widget": {"fresh"}, "gear": {"widget"}, "stale": {"gear"}}


def test_another_python_moves_with_the_releases_that_need_it(repro, index):
    index.add("widget", "1.0", tag="cp310-cp310-any")
    index.add("widget", "2.0", python=">=3.11")
    found = needs(plan("widget==1.0", "3.10"), plan("widget==2.0"))
    assert found == {"widget": {PYTHON_UNIT}, PYTHON_UNIT: {"widget"}}


def test_served_metadata_saves_the_wheel_and_a_repeat_needs_no_index(index, gears):
    index.serve_metadata = True
    index.add("widget", "1.0")
    index.add("widget", "2.0", requires=["gear>=1.1"])
    assert needs(*gears) == {"widget": {"gear"}}
    assert {name.rpartition(".")[2] for name in index.downloads()} == {"metadata"}
    index.status = 403
    assert needs(*gears) == {"widget": {"gear"}}


def test_an_outage_is_told_once_and_not_remembered(index, gears):
    index.add("widget", "1.0")
    index.add("widget", "2.0", requires=["gear>=1.1"])
    index.status, events = 403, []
    assert needs(*gears, events=events) == {}
    assert ["may take more probes" in event.text for event in events] == [True]
    index.status = None
    assert needs(*gears) == {"widget": {"gear"}}
