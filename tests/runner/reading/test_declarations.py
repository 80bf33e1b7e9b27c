"""Each way of declaring something, in a release that has it and in one that does not."""

import pytest

from repro.registry.api.importers import importer_of
from repro.registry.api.names import name_history

THING = "def thing(): ..."
LAZY = """
    import sys
    from typing import TYPE_CHECKING
    _import_structure = {{"core": [{}]}}
    if TYPE_CHECKING:
        from .core import thing
    else:
        sys.modules[__name__] = _LazyModule(__name__, __file__, _import_structure)
"""
SCANNING = """
    import sys
    sys.modules[__name__] = _LazyModule(__name__, __file__, define_import_structure(__file__))
"""
TABLE_HOOK = "OLD = {{}}\nfor name in ['{}']:\n    OLD[name] = 1\ndef __getattr__(name):\n    return OLD[name]"
COMPILED = "_native.cpython-311-x86_64-linux-gnu.so"
NAMES = {
    "private": ("lib._thing", "_thing = 1", "", "yn"),
    "re-export": ("lib.thing", {"__init__.py": "from .core import thing", "core.py": THING}, {"core.py": THING}, "yn"),
    "renamed import": ("lib.thing", "from os import getcwd as thing", "from os import getcwd", "yn"),
    "deleted": ("lib.thing", THING, f"{THING}\ndel thing", "yn"),
    "module": ("lib.sub.core", {"sub/core.py": ""}, {"sub/other.py": ""}, "yn"),
    "star and __all__": (
        "lib.thing",
        {"__init__.py": "from .core import *", "core.py": THING},
        {"__init__.py": "from .core import *", "core.py": f"__all__ = []\n{THING}"},
        "yn",
    ),
    "only for type checkers": (
        "lib.thing",
        THING,
        {"__init__.py": "if TYPE_CHECKING:\n    from .core import thing", "core.py": THING},
        "yn",
    ),
    "lazy table": (
        "lib.thing",
        {"__init__.py": LAZY.format('"thing"'), "core.py": THING},
        {"__init__.py": LAZY.format('"other"').replace("import thing", "import other"), "core.py": THING},
        "yn",
    ),
    "lazy table that the type hints contradict": (
        "lib.thing",
        THING,
        {"__init__.py": LAZY.format('"other"'), "core.py": THING},
        "y?",
    ),
    "lazy class that answers names by their ending": (
        "lib.thing",
        THING,
        {
            "__init__.py": "from .utils import _LazyModule\n"
            "sys.modules[__name__] = _LazyModule(__name__, __file__, {'core': ['other']})",
            "utils.py": "class _LazyModule:\n def __getattr__(self, name):\n  if name.endswith('g'): return f(name)",
        },
        "y?",
    ),
    "exports beside a hook that is made from a table of old names": (
        "lib.thing",
        THING,
        {
            "__init__.py": SCANNING,
            "core.py": f"{THING}\n__getattr__ = renamed(__name__, {{'old': (thing, '2.0')}})\n__all__ = ['thing']",
        },
        "yy",
    ),
    "import hook with a regular expression": (
        "lib.sub.core_fast",
        {"sub/core_fast.py": ""},
        {
            "__init__.py": r'sys.meta_path.append(Finder(rf"{re.escape(__name__)}\.(\w+)\.(?!x)(\w+)_fast"))',
            "sub/core.py": "",
        },
        "y?",
    ),
    "scanned folder": (
        "lib.thing",
        {"__init__.py": SCANNING, "core.py": f"__all__ = ['thing']\n{THING}"},
        {"__init__.py": SCANNING, "core.py": f"__all__ = []\n{THING}"},
        "yn",
    ),
    "hook for listed names": (
        "lib.thing",
        "def __getattr__(name):\n    if name == 'thing':\n        return 1\n    raise AttributeError(name)",
        "def __getattr__(name):\n    if name == 'other':\n        return 1\n    raise AttributeError(name)",
        "yn",
    ),
    "hook for anything": ("lib.thing", THING, "def __getattr__(name):\n    return getattr(backend, name)", "y?"),
    "set by a function": (
        "lib.thing",
        THING,
        {"setup.py": "import lib\ndef choose():\n    for name in ['thing']:\n        setattr(lib, name, 1)"},
        "y?",
    ),
    "hook for a table that a loop fills": (
        "lib.thing",
        TABLE_HOOK.format("thing"),
        TABLE_HOOK.format("other"),
        "?n",
    ),
    "computed __all__": (
        "lib.thing",
        THING,
        {"__init__.py": "from .core import *", "core.py": f"__all__ = []\n{THING}\ndef add(n): __all__.append(n)"},
        "y?",
    ),
    "set on an instance from outside": (
        "lib.RunConfig.size",
        "class RunConfig: ...\ndef prepare(run_config): run_config.size = 1",
        "class RunConfig: ...\ndef prepare(config): config.size = 1",
        "yn",
    ),
    "keyword popped in a loop": (
        "lib.f(size)",
        "def f(**kwargs):\n for name in ['size']:\n  kwargs.pop(name)",
        "def f(): ...",
        "yn",
    ),
    "keyword that a wrapper adds": (
        "lib.f(out)",
        "def wrap(f):\n def inner(*args, out=None, **kwargs): ...\n@wrap\ndef f(): ...",
        "def f(): ...",
        "yn",
    ),
    "computed __all__, and another package's name": (
        "lib.thing",
        THING,
        {"__init__.py": "from .core import *", "core.py": "from os import thing\n__all__ = []\n__all__.append(n)"},
        "yn",
    ),
    "globals": ("lib.thing", THING, "globals().update(load())", "y?"),
    "star from elsewhere": ("lib.thing", THING, "from other import *", "y?"),
    "compiled": ("lib._native.thing", {"_native.py": THING}, {COMPILED: ""}, "y?"),
    "compiled, with a stub": (
        "lib._native.thing",
        {COMPILED: "", "_native.pyi": THING},
        {COMPILED: "", "_native.pyi": "def other(): ..."},
        "yn",
    ),
    "compiled, with a stub that lags": (
        "lib._native.thing",
        {COMPILED: "", "_native.pyi": "def other(): ..."},
        {COMPILED: "", "_native.pyi": THING},
        "?y",
    ),
    "inherited": ("lib.B.go", "class A:\n def go(self): ...\nclass B(A): ...", "class A: ...\nclass B(A): ...", "yn"),
    "moved to a base": (
        "lib.B.go",
        "class B:\n def go(self): ...",
        "class A:\n def go(self): ...\nclass B(A): ...",
        "yy",
    ),
    "base in an unread package": ("lib.B.go", "class B:\n def go(self): ...", "import x\nclass B(x.A): ...", "y?"),
    "set in __init__": ("lib.A.size", "class A:\n def __init__(self):\n  self.size = 1", "class A: ...", "yn"),
    "set by name": (
        "lib.A.size",
        "class A: size = 1",
        "class A:\n def __init__(self, k):\n  setattr(self, k, 1)",
        "y?",
    ),
    "class hook": ("lib.A.size", "class A: size = 1", "class A:\n def __getattr__(self, k):\n  return f(k)", "y?"),
    "dataclass field": ("lib.A.size", "@dataclass\nclass A:\n size: int", "@dataclass\nclass A:\n width: int", "yn"),
    "keyword": ("lib.f(size)", "def f(size=1): ...", "def f(size=1, /): ...", "yn"),
    "any keyword": ("lib.f(size)", "def f(size=1): ...", "def f(**kwargs): ...", "y?"),
    "popped keyword": ("lib.f(size)", "def f(**kwargs): kwargs.pop('size')", "def f(): ...", "yn"),
    "keyword kept by a decorator": (
        "lib.f(size)",
        "@deprecate_kwarg('size', new_name='width', version='2.0')\ndef f(width): ...",
        "def f(width): ...",
        "yn",
    ),
    "inherited field": (
        "lib.B(size)",
        "@dataclass\nclass A:\n size: int\n@dataclass\nclass B(A):\n more: int",
        "@dataclass\nclass A: ...\n@dataclass\nclass B(A):\n more: int",
        "yn",
    ),
    "command": ("lib-cli", {"{info}/entry_points.txt": "[console_scripts]\nlib-cli = lib:main"}, "", "yn"),
    "model type": (
        "llama9",
        {"models/auto/table.py": "CONFIG_MAPPING_NAMES = OrderedDict([('bert', 'BertConfig')])"},
        {"models/auto/table.py": "CONFIG_MAPPING_NAMES = OrderedDict([('llama9', 'Llama9Config')])"},
        "ny",
    ),
}


@pytest.mark.parametrize("way", NAMES)
def test_a_name_is_followed_and_never_called_removed_where_it_may_exist(made_up, way):
    name, older, newer, states = NAMES[way]
    made_up.read("lib", older, newer)
    assert made_up.states(name) == states
    assert ("removed" in [kind for _, kind, _ in made_up.changes(name)]) == (states == "yn")


def test_a_member_may_come_from_a_base_in_another_package_that_was_read(made_up):
    made_up.read("base", "class A:\n def kept(self): ...")
    own = "import base\nclass B(base.A):\n def kept(self): ...\n def lost(self): ..."
    made_up.read("lib", own, "import base\nclass B(base.A): ...")
    assert (made_up.states("lib.B.kept"), made_up.states("lib.B.lost")) == ("y?", "yn")


def test_signatures_and_deprecations(made_up):
    warning = "warnings.warn('f is deprecated and will be removed in version 2.1', FutureWarning)"
    made_up.read(
        "lib",
        "def f(a, b=1): ...",
        "def f(a, b=1, *, c=2): ...",
        "@deprecate_kwarg('b', new_name='d', version='2.0')\ndef f(a, d=1, *, c): ...",
        f"def f(a, d=1, *, c):\n    {warning}",
    )
    assert made_up.changes("lib.f") == [
        ("1.1", "changed", "gained c"),
        (
            "1.2",
            "changed",
            "gained d; now requires c; takes only by keyword b; b is deprecated, to be removed in 2.0 (use d)",
        ),
        ("1.3", "changed", "no longer takes b"),
        ("1.3", "changed", "deprecated, to be removed in 2.1"),
    ]


def test_a_move_is_named_only_where_it_is_clear(made_up):
    two = "def one(): ...\ndef two(): ..."
    made_up.read("lib", {"old.py": two}, {"old.py": "", "new.py": two, "other.py": "def two(): ..."})
    moves = [name_history(made_up.history, f"lib.old.{leaf}").changes[0].moved_to for leaf in ("one", "two")]
    assert moves == ["lib.new.one", None]


def test_requirements_and_the_python_range(made_up):
    made_up.publish("lib", "", requires=["Other_Lib>=1"], python=">=3.8")
    made_up.read("lib", "", first=1, requires=["other-lib>=2", "more; extra == 'all'"], python=">=3.9")
    details = [detail for _, _, detail in made_up.changes("lib")]
    assert details == ["requires Python >=3.9", "the requirement other-lib>=2"]


def test_only_an_unguarded_import_counts(made_up):
    guarded = "try:\n    from base import thing\nexcept ImportError:\n    thing = None"
    made_up.read("lib", "from base import thing", "def f():\n    from base import thing", guarded, "")
    assert importer_of(made_up.history.package("lib"), "base.thing").versions == ["1.0", "1.1"]


def test_nothing_is_run_and_no_text_is_kept(made_up, tmp_path):
    secret = "a sentence that only the library may publish"
    made_up.read("lib", f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(a={secret!r}):\n raise ValueError({secret!r})")
    facts = made_up.history.package("lib").facts("1.0")
    assert any(fact.kind == "message" for fact in facts.values())
    assert "sentence" not in repr(facts)
    assert not (tmp_path / "ran").exists()
