import re

import pytest

from repro.registry.knowledge import known_histories
from repro.registry.lookup import find_cases
from repro.registry.lookup.abstracts import abstract_of
from repro.registry.lookup.clues import clues_of
from repro.registry.lookup.matching import release_named
from repro.registry.lookup.patterns import portable
from repro.registry.published import publish
from tests.histories import raising, results, write_case
from tests.vectors import VECTORS, name_of, publish_vectors


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return publish_vectors(tmp_path_factory.mktemp("cases")).cases.values()


@pytest.mark.parametrize("vector", VECTORS["searches"], ids=name_of)
def test_shared_vector(cases, vector):
    found = find_cases(vector["text"], cases)
    assert [[each.profile.case.id, each.basis] for each in found] == vector["found"]
    assert [each.profile.case.id for each in found if each.elsewhere] == vector.get("elsewhere", [])


def test_a_release_may_be_named_as_people_say_it():
    packages = {"huggingface-hub", "transformers", "sentence-transformers"}
    assert release_named("hub 1.0", packages) == release_named("hf hub v1.0", packages) == ("huggingface-hub", "1.0")
    assert release_named("transformers 5", packages) == ("transformers", "5")
    assert release_named("v5", packages) == ("", "5")
    assert release_named("5", packages) is release_named("sentence 5", packages) is None


def test_a_case_without_results_is_found_by_its_symptom(tmp_path):
    [found] = find_cases("TypeError: widget snapped", [write_case(tmp_path)])
    assert str(found.profile.verdict) == "not measured yet"


def test_of_two_cases_with_one_symptom_the_words_decide_unless_only_one_was_measured(tmp_path):
    cases = [write_case(tmp_path, "a", title="Copper rods"), write_case(tmp_path, "b", title="Brass pipes")]
    found = find_cases("With my brass pipe:\nTypeError: widget snapped", cases)
    assert [each.profile.case.id for each in found] == ["b", "a"]
    publish(cases[0], results(cases[0], "Sp"))
    found = find_cases("With my brass pipe:\nTypeError: widget snapped", cases)
    assert [each.profile.case.id for each in found] == ["a", "b"]


@pytest.mark.parametrize(
    ("pattern", "spelt"),
    [
        (r"(?s)\Aa.*?b\Z", "^a.*?b$"),
        (r"(?P<n>a)(?>b)c*+d{,3}", "(?:a)(?:b)c*d{0,3}"),
        (r"[^\]\d(]+\(\) m(at)?1\nx", r"[^\]\d(]+\(\) m(at)?1\sx"),
    ],
)
def test_python_only_syntax_is_respelt(pattern, spelt):
    re.compile(pattern)
    assert portable(pattern).source == spelt


@pytest.mark.parametrize("pattern", [r"(a)\1", "(?x)a b", "a(?i:b)", r"\N{EN DASH}", "[]a]"])
def test_what_a_browser_would_read_otherwise_is_left_out(pattern):
    assert portable(pattern) is None


def test_a_function_of_another_package_places_nothing(tmp_path):
    case = write_case(tmp_path)
    own, foreign = (raising("ValueError", "widget is bent", *at) for at in [(), ("linear", "torch/nn.py")])
    publish(case, results(case, "BT", letters={"T": [foreign]}))
    assert [each.basis for each in find_cases(own.output, [case])] == ["error-and-place"]
    assert find_cases(foreign.output, [case]) == []


def test_the_clues_that_find_takes_are_those_of_the_site(cases):
    for case in cases:
        assert abstract_of(case, None, None).clues == clues_of(known_histories(case, None))


def test_the_results_of_an_unrelated_case_are_not_parsed(tmp_path):
    cases = [write_case(tmp_path), write_case(tmp_path, "other", symptoms=[{"raises": "OSError", "match": "glue"}])]
    publish(cases[0], results(cases[0], "pB"))
    (tmp_path / "results" / "other.jsonl").write_text("not results")
    assert [found.profile.case.id for found in find_cases("ValueError: widget is bent", cases)] == ["bent-widget"]
    assert [found.basis for found in find_cases("ValueError: bent wigdet", cases)] == ["words"]
    assert find_cases("ValueError: nothing_known here", cases) == []
