import re

import pytest

from repro.registry.catalog import load_catalog
from repro.registry.model import Symptom
from repro.registry.published import published_records
from repro.registry.verdict import Outcome, judge, reworded_pattern
from tests.histories import raising

SYMPTOMS = [Symptom(raises="ValueError", match="(?i)IS BENT")]
MEASURED = [raising("ValueError", "widget is bent"), raising("ValueError", "no glue", "stick")]
ON_CUDA = "expected scalar type Float but found BFloat16"


def test_the_pattern_covers_both_wordings():
    pattern = reworded_pattern(raising("ValueError", "gear 3 is warped"), MEASURED, SYMPTOMS)
    texts = ("widget is bent", "gear 12 is warped", "no glue")
    assert [bool(re.search(pattern, text)) for text in texts] == [True, True, False]


@pytest.mark.parametrize(
    "evidence",
    [
        raising("TypeError", "gear is warped"),
        raising("ValueError", "gear is warped", "stick"),
        raising("ValueError", "gear is warped", file="lib/other.py"),
        raising("ValueError", "it is bent"),
    ],
    ids=["another type", "where another error was measured", "another module", "the symptom itself"],
)
def test_nothing_else_is_called_the_same_bug(evidence):
    assert reworded_pattern(evidence, MEASURED, SYMPTOMS) is None


def test_gemma_on_cuda_is_declared_and_would_be_recognised_if_it_were_not():
    case = load_catalog().case("gemma2-static-cache")
    measured = [attempt.evidence for attempt in published_records(case).attempts]
    on_cpu = next(seen for seen in measured if seen.exceptions and "m1 and m2" in seen.exceptions[0].message)
    on_cuda = on_cpu.model_copy(update={"exceptions": (on_cpu.exceptions[0].model_copy(update={"message": ON_CUDA}),)})
    assert judge(on_cuda, case.table.symptoms).outcome is Outcome.BUG
    assert re.search(reworded_pattern(on_cuda, measured, case.table.symptoms[:2]), ON_CUDA)
