"""`repro new`: a case from a script, having seen it fail."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from repro.registry.case import BareScript, Case, Target, load_case
from repro.registry.case.table import Metadata, validated
from repro.registry.errors import Inconclusive, InputError
from repro.registry.model import Recipe, Script
from repro.registry.util import as_block, package_name, split_script
from repro.registry.verdict import Reading
from repro.runner.experiment import ProbeOptions, experiment_for, with_environment
from repro.runner.index.ranges import releases_in_range
from repro.runner.measure import ReleaseAxis, Sampler, first_failing_release
from repro.runner.measure.missing import missing_import
from repro.runner.session import Session
from repro.runner.showing import show_document


@dataclass(frozen=True, kw_only=True)
class Draft:
    package: str | None = None
    """May be left out if the script has one dependency."""
    bad: str | None = None
    """By default the version that the script or the options pin, else the newest release that fails."""
    title: str | None = None
    source: str | None = None


def new_case(
    session: Session, script: Target, destination: Path, draft: Draft, options: ProbeOptions | None = None
) -> Case:
    """Writes nothing unless the script fails, and never over an existing file."""
    options = session.with_wheels(options)
    if isinstance(script, Case):
        raise InputError(f"{script.path} is a case already.")
    if destination.exists():
        raise InputError(f"{destination} exists.", "Choose another name with --out.")
    show_document(script, session.observer)
    script = _as_one_file(script)
    own = script.dependencies.requiring(options.requirements)
    experiment = experiment_for(script, with_environment(session.planner, script, options), session.backend)
    if experiment.script.files or experiment.arguments or experiment.archives:
        raise InputError("A case is one file that takes no arguments and installs from an index.", "Inline the rest.")
    if options.variables:
        raise InputError("A case takes no variables but its secrets.", "Set it in the script, or list it in `needs`.")
    package = _package(draft, own)
    bad = draft.bad or experiment.recipe.held.get(package)
    # The case must hold exactly what was seen to fail.
    experiment = replace(experiment, yielding=frozenset())
    axis = ReleaseAxis(session.planner, package, releases_in_range(session.releases, package, first=bad, last=bad))
    sampler = Sampler(session.prober, axis, experiment.searching(package))
    failing = first_failing_release(sampler, axis.versions[::-1], script, named=bad is not None)
    experiment = sampler.experiment
    if script.document and sampler.learned:
        _refuse_missing_package(sampler.readings[failing], package)

    table = {
        "title": draft.title or f"{script.id}: {sampler.verdicts[failing].detail}"[:110],
        "source": draft.source,
        "package": package,
        "reported": {package: failing},
        "expect": "bug",
        "hold": experiment.recipe.held,
        "timeout": options.timeout,
        "needs": {"network": True} if experiment.access.network else None,
        "symptoms": [symptom.plain() for symptom in experiment.symptoms],
    }
    source = _with_table(script.script, experiment.recipe, {key: value for key, value in table.items() if value})
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("xb") as file:
        file.write(Script(destination.name, source).encoded())
    return load_case(destination)


def _as_one_file(target: BareScript) -> BareScript:
    """A document's script without the helper that lies beside it."""
    if target.document is None:
        return target
    files = {name: content for name, content in target.script.files.items() if not name.startswith("_repro_")}
    return replace(target, script=Script("case.py", target.document.standalone, files))


def _refuse_missing_package(reading: Reading, package: str) -> None:
    """A document seldom lists all that it imports, and one run cannot show that another release would pass."""
    for raised in reading.evidence.exceptions[:1] if reading.evidence else ():
        if module := missing_import(raised):
            raise Inconclusive(
                f"The code imports {module}, which is not installed beside {package}.",
                "Add its package with --with. If its absence is the bug, say so with --match.",
            )


def _package(draft: Draft, recipe: Recipe) -> str:
    if draft.package:
        return package_name(draft.package)
    if len(recipe.names) != 1:
        raise InputError("Which package is the case about?", "Name it with --pkg.")
    return recipe.names.pop()


def _with_table(script: Script, recipe: Recipe, table: dict[str, Any]) -> str:
    split = split_script(script.source, script.filename)
    metadata = dict(split.metadata)
    metadata["dependencies"] = [str(requirement) for requirement in recipe.parsed()]
    if recipe.python:
        metadata["requires-python"] = f"=={recipe.python}.*"
    metadata["tool"] = {**metadata.pop("tool", {}), "repro": table}
    validated(Metadata, metadata, "the new case")
    lines = split.code.split("\n")
    # An interpreter line and an encoding declaration work only at the very top.
    top = sum(1 for line in lines[:2] if line.startswith("#!") or (line.startswith("#") and "coding" in line))
    return "".join(f"{line}\n" for line in lines[:top]) + as_block(tomli_w.dumps(metadata)) + "\n".join(lines[top:])
