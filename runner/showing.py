"""Showing what was taken from a document, before any of it is run."""

from repro.registry.case import BareScript, Case, Target
from repro.registry.model import Evidence
from repro.registry.util import printable, redact, shorten, some_of
from repro.runner.events import Observer, Remark


def show_document(target: Target, observer: Observer) -> None:
    if not isinstance(target, BareScript) or (document := target.document) is None:
        return
    name = document.script.filename
    observer(Remark(f"The code in {name}:\n{document.listing()}"))
    for module, content in document.script.files.items():
        if not module.startswith("_repro_"):
            indented = "".join(f"    {line}" for line in content.decode().splitlines(keepends=True))
            observer(Remark(f"It imports this block as {module}:\n{redact(indented.rstrip())}"))
    for omission in document.omissions:
        observer(Remark(f"{name}: left out {omission}", warning=not omission.harmless))
    if document.requirements:
        observer(Remark(f"{name} installs {', '.join(document.requirements)}."))
    if document.assumed:
        observer(Remark(f"Added because {name} imports it: {', '.join(document.assumed)}."))


def show_ignored_settings(target: Target, observer: Observer) -> None:
    for name in sorted(target.uv.unreleased) if isinstance(target, Case) else ():
        observer(Remark(f"{target.id}: tool.uv.sources.{name} is ignored. A case uses the index.", warning=True))
    for key, advice in target.uv.ignored:
        observer(Remark(f"{target.id}: tool.uv.{printable(key)} is ignored. {advice}".rstrip(), warning=True))


def what_did_not_run(target: Target) -> str | None:
    """A sentence, for a document that passes."""
    document = target.document if isinstance(target, BareScript) else None
    left = [omission for omission in document.omissions if not omission.harmless] if document else []
    return f"That says nothing of what was left out: {some_of(list(map(str, left)), 2, '; ')}" if left else None


def where_it_fails(target: Target, evidence: Evidence | None) -> str | None:
    """A sentence, for a document."""
    document = target.document if isinstance(target, BareScript) else None
    line = document.failing_line(evidence.output) if document and evidence else None
    return f"It fails at {line.place}: {shorten(redact(line.text.strip()), 120)}" if line else None
