"""Writes pages. Every value passes through here, so that nobody's text is ever read as markup."""

import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from repro.registry.history import symptom_in_words
from repro.registry.util import counted, packaged_files, printable, timestamp
from repro.site import looks, paths
from repro.site.commit_links import commit_links
from repro.site.evidence_page import commit_sides


class Renderer:
    def __init__(self, folder: Path) -> None:
        self.pages = 0
        self._folder = folder
        self._templates = Environment(
            loader=PackageLoader("repro.site"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=_as_text,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals |= {
            "paths": paths,
            "link": paths.link,
            "counted": counted,
            "commit_links": commit_links,
            "commit_sides": commit_sides,
            "looks": looks.LOOKS,
            "devices": looks.DEVICES,
            "kinds": looks.KINDS,
        }
        self._templates.filters |= {
            "day": _day,
            "moment": timestamp,
            "sentence": _sentence,
            "quoted": quote,
            "in_words": symptom_in_words,
        }

    def page(self, path: str, template: str, **context: object) -> None:
        self.pages += path.endswith(".html")
        self.file(path, self._templates.get_template(template).render(root="../" * path.count("/"), **context).encode())

    def data(self, path: str, document: object, assign_to: str | None = None) -> None:
        """As JSON, or as a script that assigns it: a page opened from file:// may run a script but not fetch."""
        text = json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")
        self.file(path, (f"{assign_to} = {text};\n" if assign_to else f"{text}\n").encode())

    def assets(self) -> None:
        for path, content in packaged_files("repro.site", "assets"):
            self.file(path, content)

    def file(self, path: str, content: bytes) -> None:
        target = self._folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)


def _as_text(value: object) -> object:
    if value is None or isinstance(value, Markup):
        return value or ""
    text = str(value)
    return text if text.isprintable() else printable(text)


def _day(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
