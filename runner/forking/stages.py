"""Whether a script can be forked, and what a server may import ahead of it."""

import ast
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from repro.registry.model import FROM_BASE, Script
from repro.runner.probe.job import Job
from repro.runner.probe.report import Layout

_TORCH = ("import torch",)
_COMPILER = ("import sympy", "import torch._dynamo")
"""transformers, peft and torch's own optimizers all import these, which takes as long as torch does."""
_SETTING_VARIABLES = {"environ", "environb", "putenv", "unsetenv", "load_dotenv"}
_THE_ENVIRONMENT = ""
"""Among the names of modules, it stands for the whole environment."""

Import = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Stage:
    statements: tuple[str, ...]
    is_shared: bool
    """Whether it serves other environments too. The script's own packages look at what else is installed."""


@dataclass(frozen=True)
class Preloading:
    """What may be imported for one job, in order."""

    stages: tuple[Stage, ...]
    layout: Layout
    provided: Mapping[str, str]
    """For each top-level module that is installed, what exactly it comes from."""

    def needs(self, stage: Stage, sought: list[str]) -> dict[str, str | None]:
        """What must be the same for another job to use a stage that looked for those modules."""
        return {name: self.provided.get(name) for name in (sought if stage.is_shared else [_THE_ENVIRONMENT])}

    def can_use(self, stage: Stage, needs: Mapping[str, str | None]) -> bool:
        is_wanted = any(set(stage.statements) <= set(own.statements) for own in self.stages)
        return is_wanted and all(self.provided.get(name) == source for name, source in needs.items())

    def key(self, stage: Stage) -> tuple[Stage, str]:
        """Equal wherever the stage would fail alike."""
        return stage, self.provided["torch" if stage.is_shared else _THE_ENVIRONMENT]


def can_fork(script: Script) -> bool:
    has_other_code = script.runs_tests or script.linked or any(path.endswith(".py") for path in script.files)
    shadows = PurePosixPath(script.filename).stem in sys.stdlib_module_names
    return not (has_other_code or shadows) and bool(_first_imports(script.source))


def preloading(job: Job, layout: Layout) -> Preloading | None:
    """None if the job must have a plain process, or has no torch, without which a server saves too little."""
    environment = job.environment
    if not job.may_fork or job.measure or not can_fork(job.script):
        return None
    provided = {_THE_ENVIRONMENT: layout.prefix}
    for package, modules in sorted(layout.modules.items()):
        source = f"{package} {environment.packages.get(package)} {environment.sources.get(package)};"
        provided |= {module: provided.get(module, "") + source for module in modules}
    imports = _first_imports(job.script.source)
    packages = tuple(dict.fromkeys(name for statement in imports for name in _packages(statement)))
    if environment.sources.get("torch") == FROM_BASE:  # All that comes from a base is the same for every job.
        provided["torch"] = FROM_BASE
    if "torch" not in provided or PurePosixPath(job.script.filename).stem in {*provided, *packages}:
        return None
    own = tuple(f"import {name}" for name in packages), tuple(map(ast.unparse, imports))
    stages = (Stage(_TORCH, True), Stage(_COMPILER, True), *(Stage(statements, False) for statements in own))
    return Preloading(stages, layout, provided)


@lru_cache(maxsize=64)
def _first_imports(source: str) -> tuple[Import, ...]:
    """Those of installed packages with which the script begins. Empty if it may do anything to prepare for torch."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return ()
    first = []
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if not isinstance(statement, Import):
            break
        first += [statement] if _packages(statement) else []
    everywhere = [node for node in ast.walk(tree) if isinstance(node, Import)]
    imports_torch = (any("torch" in _packages(statement) for statement in found) for found in (first, everywhere))
    is_late = list(imports_torch) == [False, True]
    return () if is_late or not _SETTING_VARIABLES.isdisjoint(_names_used(tree)) else tuple(first)


def _packages(statement: Import) -> list[str]:
    names = [alias.name for alias in statement.names] if isinstance(statement, ast.Import) else [statement.module or ""]
    return [top for name in names if (top := name.partition(".")[0]) not in sys.stdlib_module_names]


def _names_used(tree: ast.AST) -> Iterator[str]:
    """Less those that are only looked into, as `os.environ` is by `.get` or a subscript that is read."""
    looked_into = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=inner, attr="get") | ast.Subscript(value=inner, ctx=ast.Load()):
                looked_into.add(inner)
            case ast.Attribute(attr=name) | ast.Name(id=name) | ast.alias(name=name) if node not in looked_into:
                yield name
