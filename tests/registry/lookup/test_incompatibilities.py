import pytest

from repro.registry.lookup import look_up
from repro.registry.lookup.incompatibilities import Neighbour, Sighting
from repro.registry.model import Ending, Evidence, Run
from repro.registry.published import publish
from repro.registry.store import Store
from repro.registry.verdict import Outcome
from tests.histories import raising, results, write_case

ERROR = "AttributeError: module 'glue' has no attribute 'dry_fast'"
STUCK = raising("AttributeError", "module 'glue' has no attribute 'dry_fast'", "stick", "glue/pot.py")
LETTERS = {"X": [STUCK], "T": [Evidence(ending=Ending.TIMEOUT, seconds=60)]}


@pytest.fixture
def case(tmp_path):
    return write_case(tmp_path / "cases")


def published(case, strip, text=ERROR, **letters):
    publish(case, results(case, strip, letters=LETTERS | letters))
    return look_up(text, [case])


def test_releases_are_grouped_between_the_nearest_runs_without_the_error(case):
    lookup = published(case, "ppuX.XeBX")
    [found] = lookup.incompatibilities
    assert lookup.cases == []
    assert (found.error, found.case, found.package, found.as_written) == (ERROR, case.id, "lib", True)
    assert found.seen == (Sighting(("1.3", "1.5"), {"glue": ("2.0",)}), Sighting(("1.8",), {"glue": ("2.0",)}))
    assert [(run.release, run.outcome) for run in found.nearest] == [("1.1", "pass"), ("1.7", "bug")]


@pytest.mark.parametrize(("strip", "nearest"), [("XXu", []), ("Xe", [("1.1", "other-error")])])
def test_where_nothing_passed(case, strip, nearest):
    [found] = published(case, strip).incompatibilities
    assert [(run.release, run.outcome) for run in found.nearest] == nearest


def test_an_error_that_a_newer_torch_cured_is_found(case):
    old, new = (results(case, s, letters=LETTERS, companions={"torch": v}) for s, v in [("X", "2.1"), ("p", "2.5")])
    new.placements = [placed.model_copy(update={"step": 1}) for placed in new.placements]
    publish(case, old + new)
    [found] = look_up(ERROR, [case]).incompatibilities
    assert found.nearest == (Neighbour("1.0", Outcome.PASS, "", {"torch": "2.5"}),)


@pytest.mark.parametrize("text", ["ValueError: widget is bent", "still running after 60 s", "TimeoutError", "glue"])
def test_the_bug_itself_a_timeout_and_words_are_none(case, text):
    assert published(case, "pBXT", text).incompatibilities == []


@pytest.mark.parametrize("quotes_cause", [False, True])
def test_a_wrapper_counts_only_if_it_quotes_its_cause(case, quotes_cause):
    cause = STUCK.exceptions[0].model_copy(update={"link": "cause"})
    wrapper = raising("RuntimeError", "Failed to load lib.big_widget" + (f":\n{cause.message}" if quotes_cause else ""))
    wrapped = wrapper.model_copy(update={"exceptions": (*wrapper.exceptions, cause)})
    found = published(case, "pW", wrapper.output, W=[wrapped]).incompatibilities
    assert [measured.error for measured in found] == ([ERROR] if quotes_cause else [])
    assert look_up(ERROR, [case]).incompatibilities


def test_the_store_adds_other_scripts_and_other_dependencies(case, tmp_path):
    varied = write_case(tmp_path / "varied", hold={"glue": "2.0"})
    failed = STUCK.model_copy(update={"output": '  File "<probe>/work/train.py", line 1, in <module>\n'})
    with Store(tmp_path / "results.sqlite") as store:
        store.merge(results(varied, "pX", letters=LETTERS))
        store.merge(results(write_case(tmp_path / "mine", "mine"), "XXp", letters={"X": [failed]}))
        found = look_up(ERROR, [case], store).incompatibilities
    assert [(measured.case, measured.script, measured.as_written) for measured in found] == [
        (None, "train.py", True),
        (case.id, "bent-widget.py", False),
    ]


def test_torch_is_named_though_the_traceback_avoids_it(case):
    publish(case, results(case, "pX", letters=LETTERS, companions={"torch": "2.1", "paint": "3.0"}))
    [found] = look_up(ERROR, [case]).incompatibilities
    assert (found.seen[0].packages, found.nearest[0].packages) == ({"torch": ("2.1",)}, {"torch": "2.1"})


def test_a_secret_among_the_arguments_is_hidden(tmp_path):
    mine, secret = write_case(tmp_path / "mine", "mine"), "correct-horse-battery"
    echoing = raising("ValueError", f"cannot log in with {secret}")
    records = results(mine, "EX", letters=LETTERS | {"E": [echoing]})
    given = {"arguments": ("--token", secret)}
    runs = {attempt.run.digest: Run(**dict(attempt.run) | given) for attempt in records.attempts}
    records.attempts = [attempt.model_copy(update={"run": runs[attempt.run.digest]}) for attempt in records.attempts]
    records.placements = [at.model_copy(update=given | {"run": runs[at.run].digest}) for at in records.placements]
    with Store(tmp_path / "results.sqlite") as store:
        store.merge(records)
        [found] = look_up(ERROR, [], store).incompatibilities
    assert found.arguments[0] == "--token"
    assert "cannot log in" in found.nearest[0].detail
    assert secret not in repr(found)
