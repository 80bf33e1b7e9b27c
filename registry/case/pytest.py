"""A pytest test as a script: a small driver, with the test, its conftest files and what they import beside it."""

import ast
import re
from importlib import resources
from pathlib import Path

from repro.registry.case.files import imported_files, parse_python, snapshot
from repro.registry.model import Script
from repro.registry.util import absolute

PYTEST = "pytest>=7"
"""Older ones do not run on today's Pythons."""
_CONFIGURATIONS = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def only_defines_tests(path: Path) -> bool:
    """Whether it is a file of tests, which as a script would exit 0 whatever they say."""
    tree = parse_python(path)
    if tree is None:
        return False
    tests = {node.name for node in tree.body if isinstance(node, _DEFINITIONS) and _is_test(node)}
    if not tests:
        return False
    # Scripts have functions named test too, and call them.
    used = {node.id for statement in tree.body if not _defines(statement, tests) for node in _names(statement)}
    if not tests - used:
        return False
    source = ast.unparse(tree)
    if re.search(r"\b(pytest|unittest)\.main\(", source):
        return True
    acts = any(isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) for node in tree.body)
    named_so = re.fullmatch(r"test_.*|.*_test", path.stem) or re.search(
        r"(?m)^(import|from) (pytest|unittest)\b", source
    )
    is_script = "__name__ == '__main__'" in source or (acts and not any(name.startswith("test_") for name in tests))
    return not (tests & used) and bool(named_so or not is_script)


_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def _is_test(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    if not isinstance(node, ast.ClassDef):
        return node.name.startswith("test")
    has_tests = any(isinstance(member, _DEFINITIONS) and _is_test(member) for member in node.body)
    return has_tests and (node.name.startswith("Test") or any("Test" in ast.unparse(base) for base in node.bases))


def _defines(statement: ast.stmt, tests: set[str]) -> bool:
    return isinstance(statement, _DEFINITIONS) and statement.name in tests


def _names(statement: ast.stmt) -> list[ast.Name]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Name)]


def pytest_root(path: Path) -> Path:
    """The folder that a probe's own stands for: the project's, else the highest that has a part in the test."""
    root = (path := absolute(path)).parent
    for folder in path.parents:
        if any((folder / name).exists() for name in (*_CONFIGURATIONS, "setup.py", ".git")) and folder != Path.home():
            return folder
        if (folder / "conftest.py").is_file() or folder == Path.cwd():
            root = folder
        if (folder / "__init__.py").is_file():
            root = folder.parent
    return root


def pytest_script(path: Path, selector: str) -> Script:
    """`selector` is what follows the file in a node id, such as `::test_load[json]`."""
    path, root = absolute(path), pytest_root(path)
    folders = [folder for folder in path.parents if folder.is_relative_to(root)]
    supporting = [
        file for folder in folders for name in ("conftest.py", "__init__.py") if (file := folder / name).is_file()
    ]
    files = imported_files([path, *supporting], [*folders, root / "src"])
    files |= {root / name for name in _CONFIGURATIONS if (root / name).is_file()}
    driver = (resources.files("repro.registry.case") / "pytest_driver.py").read_text(encoding="utf-8")
    node = path.relative_to(root).as_posix() + selector
    beside = snapshot({file.relative_to(root).as_posix(): file for file in files})
    return Script("repro_pytest.py", f"{driver}\n\nmain({node!a})\n", beside, runs_tests=True)
