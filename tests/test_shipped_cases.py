import re

from repro.registry.catalog import builtin_folder, load_catalog
from repro.registry.lint import lint
from repro.runner.planning.ladder import RUNGS

_OF_ONE_MACHINE = re.compile(
    r"(?<![\w.>~-])/(?:home|root|Users|tmp|var|work)/\S*|\w:\\\\Users\\\\\S*"  # a home or scratch folder
    r"|https?://[^\s\"\\]*(?:/simple\b|/packages/|/whl/|\.whl|pypi|pythonhosted|:\d+|@)"  # an index, or a file in one
)


def test_they_pass_lint_and_all_have_results():
    catalog = load_catalog()
    assert catalog.cases
    assert lint(catalog, RUNGS, require_results=True) == {}


def test_published_results_hold_no_local_path_or_index_address():
    files = sorted(builtin_folder().glob("**/results/**/*.json*"))
    assert files
    found = {path.name: match[0] for path in files if (match := _OF_ONE_MACHINE.search(path.read_text("ascii")))}
    assert found == {}
