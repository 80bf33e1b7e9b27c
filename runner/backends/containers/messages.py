"""What repro and its installer container exchange. It is JSON, never a pickle: packages' build code runs there."""

from repro.registry.util import Value
from repro.runner.probe.report import Layout

VOLUME = "/cache"
"""Where every container sees the lasting volume."""
OFFLINE_MOUNT = "/bundle"
"""Where the installer sees the folder of --bundle."""


class Leased(Value):
    """An environment that stays on the volume until the ticket is handed back."""

    ticket: str
    python: str
    layout: Layout
    """Without a scratch folder."""
    bytecode: str
    """Laid out as PYTHONPYCACHEPREFIX wants it."""
