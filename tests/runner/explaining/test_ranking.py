from repro.runner.explaining.edits import ChangedFile
from repro.runner.explaining.ranking import rank
from tests.histories import raising

SOURCE = """\
def absent():
    return {0}
def bystander():
    return {0}
def culprit():
    size = 1
    return size / {0}
"""


def test_where_the_error_is_raised_ranks_first_and_what_never_ran_last():
    edits = ChangedFile("widget/core.py", SOURCE.format(1), SOURCE.format(0)).edits
    lines = {"widget/core.py": {4: 0, 6: 1, 7: 2}}
    failure = raising("ZeroDivisionError", "division by zero", "culprit", "<site-packages>/widget/core.py")
    ranked = rank(edits, {"old": lines, "new": lines}, "new", failure, "import widget")
    assert [entry.edit.place[-1] for entry in ranked] == ["culprit", "bystander", "absent"]
    assert "the error is raised there" in ranked[0].reasons
