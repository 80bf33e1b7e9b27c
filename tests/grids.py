"""Grids of made-up results, published as the tool would publish them."""

from datetime import UTC, datetime, timedelta

from repro.registry import exchange
from repro.registry.grids import load_grid, load_workload
from repro.registry.grids.loading import results_file
from repro.registry.grids.survey import MissingName, Survey, write_survey
from repro.registry.model import Attempt, Ending, Environment, Evidence, Frame, Host, Limits, Raised, Release
from repro.registry.records import Records

ERRORS = {
    "X": "Widget.bend() got an unexpected keyword argument 'angle'",
    "Y": "'Widget' object has no attribute 'hinge'",
}
_DAY = datetime(2024, 1, 1, tzinfo=UTC)


def write_workload(folder, packages=("glue", "lib"), code="", title="Glue a widget", more=""):
    path = folder / "grids" / f"{'-'.join(packages)}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    table = f"[tool.repro-workload]\ntitle = '''{title}'''\npackages = {list(packages)}\nsince = 2020-01-01\n{more}"
    path.write_text("# /// script\n" + "".join(f"# {line}\n" for line in table.splitlines()) + f"# ///\n{code}")
    return load_workload(path)


def publish_grid(
    folder,
    picture,
    packages=("glue", "lib"),
    requires=None,
    missing=(),
    device="cpu",
    errors=ERRORS,
    skipped=(),
    **table,
):
    """A line of `picture` for each release 1.0, 1.1, ... of the first package, and a letter for each of the second.

    `O` passes, `X` and `Y` fail with two errors, `?` cannot tell, and `.` was not run. `requires` is as in a survey.
    Each of `missing` is a name, the first package's releases that import it, and the second's that lack it.
    The grid leaves out the `skipped` releases of the first package, whose lines must be all dots.
    """
    workload, lines, records = write_workload(folder, packages, **table), picture.split(), Records()
    host = Host(platform="linux-x86_64", processor="avx2", backend="local", device=device)
    for row, line in enumerate(lines):
        for column, letter in ((column, letter) for column, letter in enumerate(line) if letter != "."):
            question = workload.question(f"1.{row}")
            environment = Environment(
                python="3.11", packages=dict(zip(packages, (f"1.{row}", f"1.{column}"), strict=True))
            )
            run, limits = question.run_in(environment, host), Limits(seconds=300, memory_bytes=2**30)
            records.attempts.append(
                Attempt(run=run, limits=limits, evidence=_evidence(letter, errors), finished=_DAY.replace(year=2025))
            )
            records.placements.append(question.placement(f"1.{column}", host, 0, environment))
    survey = Survey(
        format="repro-grid",
        version=1,
        code=workload.target.script.digest,
        releases={
            package: tuple(
                Release(version=f"1.{n}", uploaded=_DAY + timedelta(days=n))
                for n in range(count)
                if package != packages[0] or f"1.{n}" not in skipped
            )
            for package, count in zip(packages, (len(lines), len(lines[0])), strict=True)
        },
        requires=requires or {},
        missing=[
            MissingName(name=name, package=packages[0], importing=rows, lacking=columns)
            for name, rows, columns in missing
        ],
    )
    write_survey(survey, results_file(workload).with_suffix(".json"))
    results_file(workload).write_text(exchange.to_text(records))
    return load_grid(workload, device=device)


def drawn(cells):
    """From the `cells` of `--json`, in the letters of `repro grid`."""
    letters = {"pass": "O", "inferred-pass": "o", "bug": "X", "inferred-bug": "x", "not-run": "."}
    lines = {}
    for cell in cells:
        row = next(iter(cell["versions"].values()))
        letter = {"read": "r", "declared": "-"}.get(cell["knowledge"]) or letters.get(cell["state"], "?")
        lines[row] = lines.get(row, "") + letter
    return " ".join(lines.values())


def _evidence(letter, errors):
    if letter not in errors:
        return Evidence(
            ending=Ending.EXITED, exit_code={"O": 0, "?": 125}[letter], output="" if letter == "O" else "it needs a GPU"
        )
    frame = Frame(file="<site-packages>/glue/core.py", line=3, function="stick", module="glue.core")
    raised = Raised(
        types=("TypeError" if letter == "X" else "AttributeError", "Exception"), message=errors[letter], frames=(frame,)
    )
    return Evidence(ending=Ending.EXITED, exit_code=1, exceptions=(raised,))
