"""Cases and results spelt as strips of letters, for tests of whatever reads results."""

from datetime import UTC, datetime, timedelta

import tomli_w

from repro.registry.case import load_case
from repro.registry.history import history_of
from repro.registry.model.evidence import Attempt, Ending, Evidence, Frame, Limits, Raised
from repro.registry.model.key import Environment, Host, Placement, Run
from repro.registry.model.release import Release, ReleaseList
from repro.registry.records import Records

MOMENT = datetime(2026, 3, 1, 12, tzinfo=UTC)
LIMITS = Limits(seconds=60, memory_bytes=2**30)
SYMPTOMS = [{"raises": "ValueError", "match": "widget is bent"}, {"raises": "TypeError", "match": "widget snapped"}]


def write_case(folder, case_id="bent-widget", code="", **table):
    table = {"title": f"Title of {case_id}", "package": "lib", "symptoms": SYMPTOMS} | table
    toml = tomli_w.dumps({"dependencies": [table["package"]], "tool": {"repro": table}})
    block = "".join(f"# {line}".rstrip() + "\n" for line in toml.splitlines())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{case_id}.py"
    path.write_text(f"# /// script\n{block}# ///\n{code or f'print({case_id!r})'}\n", encoding="utf-8")
    return load_case(path)


def raising(kind, message, function="bend", file="lib/widget.py"):
    frame = Frame(file=file, line=7, function=function, module=file.removesuffix(".py").replace("/", "."))
    raised = Raised(types=(kind, "Exception"), message=message, frames=(frame,))
    output = f'Traceback (most recent call last):\n  File "{file}", line 7, in {function}\n{kind}: {message}\n'
    return Evidence(ending=Ending.EXITED, exit_code=1, exceptions=(raised,), output=output, seconds=1.5)


PASSING = Evidence(ending=Ending.EXITED, exit_code=0, seconds=1)
LETTERS = {
    "p": [PASSING],
    "B": [raising("ValueError", "widget is bent")],
    "S": [raising("TypeError", "widget snapped")],
    "F": [raising("ValueError", "widget is bent"), PASSING],
    "e": [raising("ImportError", "no module named glue")],
    "u": [],
}


def results(case, strip, variant=None, device="cpu", versions=None, yanked=(), letters=None, companions=None):
    """One letter for each release, from 1.0 on: p passes, B and S show a symptom, F is flaky, e fails another way,
    u cannot be resolved, and a dot was not run."""
    versions = versions or [f"1.{minor}" for minor in range(len(strip))]
    host = Host(
        platform="linux-x86_64", processor="avx2" if device == "cpu" else "H100", backend="local", device=device
    )
    arguments = (variant,) if variant else ()
    question = {"code": case.script.digest, "arguments": arguments, "host": host}
    place = question | {"recipe": case.recipe(variant).digest, "package": case.package}
    releases = tuple(
        Release(version=version, uploaded=MOMENT - timedelta(days=5 * (len(versions) - age)), yanked=version in yanked)
        for age, version in enumerate(versions)
    )
    records = Records(release_lists=[ReleaseList(package=case.package, fetched=MOMENT, releases=releases)])
    for version, letter in zip(versions, strip, strict=True):
        if letter == "u":
            records.placements.append(Placement(**place, release=version, refusal="no solution"))
        elif letter != ".":
            packages = {case.package: version} | ({"glue": "2.0"} if companions is None else companions)
            run = Run(**question, environment=Environment(python="3.11", packages=packages))
            records.placements.append(Placement(**place, release=version, run=run.digest))
            for number, evidence in enumerate((LETTERS | (letters or {}))[letter]):
                finished = MOMENT + timedelta(seconds=number)
                records.attempts.append(Attempt(run=run, limits=LIMITS, evidence=evidence, finished=finished))
    return records


def history(folder, strip, **table):
    case = write_case(folder, **table)
    return history_of(case, results(case, strip))
