"""Where each page lives, from the site's root. Every link names a file, since file:// serves no index."""

from urllib.parse import quote

from repro.registry.model import Device
from repro.registry.util import digest_of

DATA_VERSION = 1
HOME = "index.html"
UPGRADE = "upgrade.html"
DATA = f"data/v{DATA_VERSION}/index.json"


def package(name: str) -> str:
    return f"packages/{name}/index.html"


def release(name: str, version: str) -> str:
    return f"packages/{name}/{version}.html"


def feed(name: str) -> str:
    return f"packages/{name}/feed.atom"


def case(case_id: str) -> str:
    return f"cases/{case_id}/index.html"


def script(case_id: str) -> str:
    return f"cases/{case_id}/{case_id}.py"


def case_data(case_id: str) -> str:
    return f"data/v{DATA_VERSION}/cases/{case_id}.json"


def evidence(case_id: str, device: Device, variant: str | None = None) -> str:
    if variant is None:
        return f"cases/{case_id}/{device}.html"
    # A variant's name is any text, and a file's name is not.
    is_plain = len(variant) < 80 and variant == quote(variant, safe="").lower()
    return f"cases/{case_id}/{device}-{variant if is_plain else digest_of(variant)}.html"


def link(path: str, version: str | None = None) -> str:
    """The address of a page, or of one release's entry on it."""
    return quote(path) + (f"#{quote(version)}" if version else "")
