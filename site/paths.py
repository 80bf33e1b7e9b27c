"""Where each page lives, from the site's root. Every link names a file, since file:// serves no index."""

from urllib.parse import quote

from repro.registry.model import Device
from repro.registry.util import digest_of

DATA_VERSION = 1
HOME = "index.html"
UPGRADE = "upgrade.html"
DATA = f"data/v{DATA_VERSION}/index.json"
GRIDS = "grids/index.html"
GRIDS_DATA = f"data/v{DATA_VERSION}/grids/index.json"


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


def grid(workload_id: str, device: Device = "cpu") -> str:
    return f"grids/{_grid_name(workload_id, device)}.html"


def grid_data(workload_id: str, device: Device = "cpu") -> str:
    return f"data/v{DATA_VERSION}/grids/{_grid_name(workload_id, device)}.json"


def workload(workload_id: str) -> str:
    return f"grids/{workload_id}.py"


def _grid_name(workload_id: str, device: Device) -> str:
    """A workload may itself be named `index`."""
    return workload_id if device == "cpu" and workload_id.lower() != "index" else f"{workload_id}.{device}"


def link(path: str, version: str | None = None) -> str:
    """The address of a page, or of one release's entry on it."""
    return quote(path) + (f"#{quote(version)}" if version else "")
