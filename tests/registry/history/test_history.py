import pytest

from repro.registry.history import history_of
from repro.registry.published import publish
from tests.histories import results, write_case


@pytest.mark.parametrize(
    ("plain", "inferred"),
    [("BBBB", ["1.1", "1.2"]), ("BuuB", []), ("BeBB", []), ("pBBp", []), ("B..B", ["1.1", "1.2"])],
)
def test_a_workaround_is_inferred_only_where_the_case_itself_is_alike(tmp_path, plain, inferred):
    case = write_case(tmp_path, workarounds={"unbend": "Unbend it."})
    history = history_of(case, results(case, plain) + results(case, "p..p", "unbend"), "unbend")
    assert list(history.inferred) == inferred
    assert [version for version, state in history.states.items() if state.inferred] == inferred


def test_show_draws_no_inferred_pass_where_the_control_failed(repro):
    case = write_case(repro.folder / "cases", workarounds={"unbend": "Unbend it."})
    publish(case, results(case, "BuuB") + results(case, "p..p", "unbend"))
    assert "1.0 O..O 1.3" in repro("show", case.id, "--cases", "cases").stdout
