"""A project's own command as a target, with real uv against the loopback index."""

import pytest

from tests.projects import serve_pytest, write_project

FILES = {
    "src/acme/__init__.py": "",
    "src/acme/train.py": "import widget\n\ndef main():\n    widget.work()\n\nif __name__ == '__main__':\n    main()\n",
    "tests/test_train.py": "from acme import train\n\ndef test_main():\n    train.main()\n\ndef test_b():\n    pass\n",
    "repro.sh": "python -m acme.train\n",
}


@pytest.fixture
def project(repro, index):
    serve_pytest(index)
    index.add_history("widget", "pb")
    write_project(repro, FILES, more='scripts = { acme-train = "acme.train:main" }', built=True)


@pytest.mark.parametrize("command", ["pytest -k main", "python -m acme.train", "acme-train", "bash repro.sh"])
def test_each_kind_of_command_meets_the_release_under_test(repro, project, command):
    assert repro("run", "--command", command, "--with", "widget==1.0", "--json").result["outcome"] == "pass"
    failed = repro("run", "--command", command, "--with", "widget==1.1", "--json", status=1)
    assert failed.result["detail"] == "ValueError: the widget is bent"
