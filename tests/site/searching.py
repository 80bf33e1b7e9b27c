"""A made-up registry and API history for the search, and how tests use its box."""

from contextlib import closing

import pytest

from repro.registry.api.library import ApiHistory
from repro.registry.catalog import load_catalog
from repro.registry.published import publish
from tests.grids import publish_grid
from tests.histories import raising, results, write_case
from tests.index import Index
from tests.made_up import MadeUp

MESSAGE = "Widgets from scripts are no longer supported, but found"
_OLD_CORE = """
    def fetch_thing(path): ...
    def come_and_go(): ...
    def load_all_widgets(path, size=1): ...
    class Runner:
        def __init__(self, model, old_size=None):
            self.seen_steps = 0
        def log_steps(self, logs): ...
        def reset_steps(self): ...
        @classmethod
        def from_pretrained(cls, path, in_8_bits=False, **kwargs): ...
    @dataclass
    class Options:
        kept_size: int
        lost_size: int = 0
    """
_NEW_CORE = f"""
    def load_all_widgets(path, *, size, device):
        raise RuntimeError(f'{MESSAGE} {{path}}')
    class Runner:
        def __init__(self, model, new_size=None):
            self.tied_keys = []
        def log_steps(self, logs, start_time=None): ...
        @classmethod
        def from_pretrained(cls, path, **kwargs): ...
    @dataclass
    class Options:
        kept_size: int
    """
_OLD = {
    "__init__.py": "from .core import *",
    "core.py": _OLD_CORE,
    "layers.py": "",
    "lazy.py": "def served(): ...",
    "{info}/entry_points.txt": "[console_scripts]\nlib-cli = lib:f",
}
_NEW = {
    "__init__.py": "from .core import *",
    "core.py": _NEW_CORE,
    "moved.py": "def fetch_thing(path): ...",
    "lazy.py": "def __getattr__(name):\n return getattr(backend, name)",
}
_USER = "import lib\n{}\nclass Tuner(lib.Runner):\n def log_steps(self, {}): ...\nclass Options:\n kept_size = 1"
_TABLE = {"models/auto/table.py": "CONFIG_MAPPING_NAMES = dict([('llama9', 'Llama9Config')])", "__init__.py": ""}


def read_history(folder):
    """lib changes in 1.2, and its 1.3 is read later, into a segment of its own."""
    with closing(Index()) as index, pytest.MonkeyPatch.context() as patch:
        settings = {"UV_DEFAULT_INDEX": index.url, "UV_NO_CONFIG": "1", "REPRO_HOME": folder, "REPRO_CACHE": folder}
        for name, value in settings.items():
            patch.setenv(name, str(value))
        made_up = MadeUp(index, folder / "history")
        made_up.read("lib", _OLD, _OLD, _NEW)
        made_up.read("lib", _NEW | {"core.py": f"{_NEW_CORE}def come_and_go(): ..."}, first=3)
        made_up.read(
            "user",
            _USER.format("from lib import fetch_thing", "logs"),
            _USER.format("", "logs, start_time=0"),
            requires=["lib!=1.3"],
        )
        made_up.read("transformers", "", _TABLE)
    return ApiHistory([folder / "history"])


def publish_cases(folder):
    straighten = {"description": "Straighten it.", "code": "widget.unbend()", "instead_of": "widget.bend()"}
    lasting = write_case(folder, title="Bending a widget fails", kind="numerics", workarounds={"unbend": straighten})
    publish(lasting, results(lasting, "pBBB") + results(lasting, "pppp", "unbend"))
    for case_id, strip, message, table in [
        ("old-glue", "pBBB", "glue_pot is dry", {"applies": ["glue<2.5"]}),
        ("wet-paint", "Bpp.", "paint_can is wet", {}),
    ]:
        symptoms = [{"raises": "OSError", "match": text} for text in (message, "lid_lock is stuck")]
        case = write_case(folder, case_id, symptoms=symptoms, **table)
        publish(case, results(case, strip, letters={"B": [raising("OSError", message)]}))
    publish_grid(folder, "XOXO OOXX OOOO")
    return load_catalog([folder])


def search(page, text):
    """The results, once all that follows has come."""
    page.fill("#query", text)
    page.wait_for_selector("#matches[aria-busy=false]", state="attached")
    return page.locator("#matches")
