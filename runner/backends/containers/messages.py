"""What repro and its installer container exchange. It is JSON, never a pickle: packages' build code runs there."""

from datetime import datetime

from repro.registry.model.evidence import Environment
from repro.registry.util.value import Value
from repro.runner.probe.report import Layout
from repro.runner.sources.archive import Archive

VOLUME = "/cache"
"""Where every container sees the lasting volume."""


class Order(Value):
    """The part of a job that says what to install."""

    environment: Environment
    archives: tuple[Archive, ...]
    cutoff: datetime | None
    download_bytes: dict[str, int]


class Leased(Value):
    """An environment that stays on the volume until the ticket is handed back."""

    ticket: str
    python: str
    layout: Layout
    """Without a scratch folder."""
    bytecode: str
    """Laid out as PYTHONPYCACHEPREFIX wants it."""
