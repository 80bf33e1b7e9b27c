import pytest

from tests.projects import serve_pytest, write_project


@pytest.fixture
def project(repro, index):
    """Makes a project that pins each package at 1.0, and has a test of each. The letters are `add_history`'s."""
    serve_pytest(index)

    def make(tests="", **histories):
        for name, letters in histories.items():
            index.add_history(name, letters)
            tests += f"\ndef test_{name}():\n    import {name}\n    {name}.work()\n"
        pins = "".join(f"{name}==1.0\n" for name in histories)
        write_project(repro, {"tests/test_all.py": tests, "requirements.txt": pins}, histories)

    return make
