"""The short answers of the commands that look after cases, results and this host."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from repro.cli.report.model import Item, Report, command_span
from repro.cli.status import Status
from repro.cli.terminal import Style
from repro.registry.case import Case
from repro.registry.catalog import Catalog
from repro.registry.transfer import Imported
from repro.registry.util import counted, format_size

if TYPE_CHECKING:  # Each command is to load only its own work.
    from repro.runner.backends.containers.cleaning import CollectedInDocker
    from repro.runner.doctor import Diagnosis
    from repro.runner.environments.garbage import Collected
    from repro.site.build import Site

_HEALTH_STYLES = {"ok": Style.GOOD, "note": Style.WARNING, "problem": Style.BAD}


def new_report(case: Case) -> Report:
    search = command_span("bisect", str(case.path), "--pkg", case.package)
    return Report(
        f"Wrote {case.path}, which fails at {case.package} {case.table.reported[case.package]}.",
        [Item(f"Symptom: {case.table.symptoms[0]}"), Item(["Next: give it a title and a cause, then ", search])],
        data={"case": case.id, "path": str(case.path), **case.table.plain()},
    )


def lint_report(problems: Mapping[str, list[str]], checked: int) -> Report:
    return Report(
        f"{counted(checked, 'case')} checked, {len(problems)} with problems.",
        [Item([(case_id, Style.CODE), f": {problem}"]) for case_id, found in problems.items() for problem in found],
        data={"problems": problems},
        status=Status.UNEXPECTED if problems else Status.ANSWERED,
    )


def import_report(imported: Imported, catalog: Catalog) -> Report:
    unknown = imported.codes - {case.script.digest for case in catalog.cases.values()}
    remark = f"Some are of {counted(len(unknown), 'script')} that no case here has. They show once one does."
    answer = f"Imported {counted(imported.new, 'new result')}; {imported.attempts - imported.new:,} already here."
    return Report(answer, [Item(remark)] if unknown else [], data={"results": imported.attempts, "new": imported.new})


def site_report(site: "Site", address: str) -> Report:
    return Report(
        f"Wrote {counted(site.pages, 'page')} on {counted(site.cases, 'case')} of {counted(site.packages, 'package')}.",
        [Item(["Open ", (address, Style.CODE)])],
        data={"index": str(site.index), "cases": site.cases, "pages": site.pages},
        took_long=True,
    )


def doctor_report(findings: Sequence["Diagnosis"]) -> Report:
    items = []
    for found in findings:
        first, *more = f"{found.detail}\n{found.remedy or ''}".strip().splitlines()
        health = (f"{found.health:8}", _HEALTH_STYLES[found.health])
        items.append(Item([health, (f"{found.subject:11}", Style.STRONG), first], more))
    problems = [found.subject for found in findings if found.health == "problem"]
    answer = f"Probes cannot run until this is put right: {', '.join(problems)}." if problems else "Probes can run."
    status = Status.HOST_FAULT if problems else Status.ANSWERED
    return Report(answer, items, data={"findings": list(map(asdict, findings))}, status=status)


def gc_report(here: "Collected", docker: "CollectedInDocker | None", everything: bool) -> Report:
    def removed(part: "Collected | CollectedInDocker") -> str:
        freed = format_size(max(0, part.bytes_before - part.bytes_after))
        return f"{counted(part.environments_removed, 'environment')} and freed {freed}"

    lines = [f"Kept {counted(here.environments_kept, 'environment')}; {format_size(here.bytes_after)} is in use."]
    if docker:
        images, in_use = counted(docker.images_removed, "image"), format_size(docker.bytes_after)
        lines.append(f"In Docker, removed {images} and {removed(docker)}; {in_use} is in use.")
    if not here.uv_cache_counted:
        lines.append("Files linked from the cache in UV_CACHE_DIR are not counted; --uv-cache prunes it too.")
    elif not everything:
        lines.append("--budget SIZE keeps less, and --all nothing.")
    data = asdict(here) | {"docker": docker and asdict(docker)}
    return Report(f"Removed {removed(here)}.", list(map(Item, lines)), data=data)
