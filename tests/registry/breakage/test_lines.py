"""Each kind of finding in a line that shows it, and in lines that must not."""

import pytest

OLD = """
import warnings
from dataclasses import dataclass
from lib.tools import helper
def gone(): ...
def ageing(): ...
def load(path, token=None): ...
def loose(path, token=None): ...
def fewer(a, b=1): ...
def more(a): ...
def swapped(a, b): ...
def renamed(a, b): ...
class Model:
    @classmethod
    def from_pretrained(cls, name, fast=True): ...
    @staticmethod
    def build(a, b): ...
    def old_method(self): ...
    def shared_name(self): ...
    def run(self, a, b=1): ...
    def log(self, logs): ...
    def train(self):
        self.log({})
class Other:
    def shared_name(self): ...
class Tokens:
    @property
    def pad_id(self): ...
class Mixin:
    def make_text(self): ...
class Net(Mixin):
    @classmethod
    def from_pretrained(cls): ...
@dataclass
class Options:
    size: int = 1
    strategy: str = ""
"""
NEW = """
import warnings
from dataclasses import dataclass
def ageing():
    warnings.warn("ageing is deprecated and will be removed in version 3.0", FutureWarning)
def load(path, key=None): ...
def loose(path, **kwargs): ...
def fewer(a): ...
def more(a, b): ...
def swapped(b, a): ...
def renamed(a, c): ...
class Model:
    @classmethod
    def from_pretrained(cls, name): ...
    @staticmethod
    def build(a, b, c=1): ...
    def run(self, a): ...
    def log(self, logs, start=None): ...
    def train(self):
        self.log({}, 0)
class Other:
    def shared_name(self): ...
class Tokens:
    def __getattr__(self, name):
        return self.table[name]
class Mixin:
    def make_text(self): ...
class Net:
    @classmethod
    def from_pretrained(cls): ...
@dataclass
class Options:
    size: int = 1
"""
SUBCLASS = "class Mine(lib.Model):\n"

# Each follows `import lib`, and has its finding in its last line.
BROKEN = {
    "import": ("from lib import gone", "lib.gone", True),
    "attribute": ("lib.gone()", "lib.gone", True),
    "alias": ("import lib as other\nagain = other\nagain.gone", "lib.gone", True),
    "module": ("import lib.legacy", "lib.legacy", True),
    "name in a module that goes": ("from lib.legacy import thing", "lib.legacy.thing", True),
    "a package that tests replace": ("sys.modules['lib'] = Mock()\nlib.gone", "lib.gone", True),
    "star import": ("from lib import *\ngone()", "lib.gone", True),
    "keyword": ("lib.load('x',\n token=1)", "lib.load(token)", True),
    "positional": ("lib.fewer(1, 2)", "lib.fewer", True),
    "required": ("lib.more(1)", "lib.more(b)", True),
    "swapped": ("lib.swapped(1, 2)", "lib.swapped(a)", False),
    "given twice": ("lib.swapped(1, b=2)", "lib.swapped(b)", True),
    "class method": ("lib.Model.from_pretrained('x', False)", "lib.Model.from_pretrained", True),
    "instance": ("model = lib.Model()\nmodel.old_method()", "lib.Model.old_method", True),
    "factory": ("model = lib.Model.from_pretrained('x').to(0)\nmodel.run(1, b=2)", "lib.Model.run(b)", True),
    "returned": ("def make():\n return lib.Model()\nmake().old_method()", "lib.Model.old_method", True),
    "kept on self": (
        "class A:\n def __init__(self):\n  self.m = lib.Model()\n def go(self):\n  self.m.old_method()",
        "lib.Model.old_method",
        True,
    ),
    "parameter": ("def go(model):\n model.old_method()", "lib.Model.old_method", False),
    "annotation": ("def go(model: lib.Model):\n model.shared_name()", "lib.Model.shared_name", False),
    "inherited": (f"{SUBCLASS} def go(self):\n  self.old_method()", "lib.Model.old_method", True),
    "super": (f"{SUBCLASS} def run(self, *a):\n  super().run(1, 2)", "lib.Model.run", True),
    "override": (f"{SUBCLASS} def log(self, logs): ...", "lib.Model.log", True),
    "override whose caller is passed on": (
        f"{SUBCLASS} def train(self):\n  super().train()\n def log(self, logs): ...",
        "lib.Model.log",
        True,
    ),
    "field": ("lib.Options(strategy='x', **more)", "lib.Options(strategy)", True),
    "field of a subclass": (
        "@dataclass\nclass Mine(lib.Options):\n own: int = 0\nMine(own=1, strategy='x')",
        "lib.Options(strategy)",
        True,
    ),
    "deprecation": ("lib.ageing()", "lib.ageing", False),
    "another exception is caught": ("try: pass\nexcept KeyError: pass\nelse: lib.gone", "lib.gone", True),
    "partial": ("functools.partial(lib.load, token=1)", "lib.load(token)", True),
    "a condition that only sounds like a version": ("if args.model_version == 2:\n lib.gone()", "lib.gone", False),
    "after an unrelated early return": ("def go(m):\n if not hasattr(m, 'x'): return\n lib.gone", "lib.gone", True),
    "a flag about another package": (
        "try:\n import a; OK = True\nexcept ImportError: OK = False\nif OK: lib.gone",
        "lib.gone",
        True,
    ),
    "a namesake in a guard": (
        "try: import a; a.main()\nexcept ImportError: pass\ndef main(): lib.gone",
        "lib.gone",
        True,
    ),
    "a try that gives up": ("try: pass\nexcept ImportError: raise\nelse: lib.gone", "lib.gone", False),
    "a marker in a string": ("lib.gone('# repro: ignore it')", "lib.gone", True),
    "an unrelated condition": ("if verbose:\n lib.gone()", "lib.gone", True),
    "a method that is named like the file": ("if hasattr(m, 'x'): m.app()\nlib.gone", "lib.gone", True),
    "a namesake on an unknown object": ("if hasattr(m, 'x'): m.go()\ndef go(): lib.gone", "lib.gone", False),
    "a model's name": ("if name.startswith('Qwen2.5'): lib.gone", "lib.gone", True),
    "an option that sounds like a version": ("if args.push_new_model_to_hub: lib.gone", "lib.gone", False),
    "an object built with a version test": (
        "args = lib.Options(size=lib.__version__ > '1')\nif args.size: lib.gone",
        "lib.gone",
        False,
    ),
    "another package's version": ("import other\nif other.__version__ < '2.0': lib.gone", "lib.gone", False),
    "a try that catches only imports": (
        "try: import other\nexcept ImportError: pass\nelse: lib.load('x', token=1)",
        "lib.load(token)",
        False,
    ),
    "the branch that runs": ("if TYPE_CHECKING: pass\nelse: lib.gone", "lib.gone", True),
}
FINE = {
    "unchanged": "lib.load('x')\nlib.Model().run(1)\nlib.Model.build(1, 2)\nlib.Model.run(model, 1)",
    "try": "try:\n from lib import gone\nexcept ImportError:\n gone = None\ngone()",
    "a module that the project supplies": "sys.modules['lib.legacy'] = shim\nfrom lib.legacy import thing",
    "or supplies if it is missing": "sys.modules.setdefault('lib.legacy', shim)\nimport lib.legacy",
    "suppress": "with contextlib.suppress(AttributeError):\n lib.gone()",
    "hasattr": "if hasattr(lib, 'gone'):\n lib.gone()",
    "getattr of an object": "m = lib.Model()\nif getattr(m, 'old_method', None): m.old_method()",
    "dir of an object": "m = lib.Model()\nif 'old_method' in dir(m): m.old_method()",
    "use in the try that imports it": "try:\n from lib import load\n load('x', token=1)\nexcept ImportError: pass",
    "hasattr and": "hasattr(lib, 'gone') and lib.gone()",
    "early return": "def go():\n if not hasattr(lib, 'gone'):\n  return\n lib.gone()",
    "version": "if Version(lib.__version__) < Version('1.1'):\n lib.load('x', token=1)",
    "version in a flag": "NEW = parse(lib.__version__) >= parse('1.1')\nif NEW: pass\nelse: lib.gone()",
    "type checking": "if TYPE_CHECKING:\n from lib import gone",
    "annotation that is not evaluated": "from __future__ import annotations\ndef go(x: lib.gone): ...",
    "function that is used only when guarded": "def old():\n lib.gone()\nif lib.__version__ < '1.1':\n old()",
    "unpacked version": "a, b = lib.__version__.split('.')\nif int(b) < 2: lib.gone",
    "fields": "if 'strategy' in lib.Options.__dataclass_fields__: lib.Options(strategy=1)",
    "exit": "if not hasattr(lib, 'gone'): sys.exit(0)\nlib.gone",
    "skipped module": "pytestmark = pytest.mark.skipif(lib.__version__ > '1.1')\ndef test(): lib.gone",
    "importorskip": "pytest.importorskip('lib.legacy')\nimport lib.legacy",
    "after a try that returns": "def go():\n try: return lib.new\n except AttributeError: pass\n return lib.gone",
    "flag from a try": "try: from lib import new; NEW = True\nexcept ImportError: NEW = False\nif not NEW: lib.gone",
    "swallowed": "lib.loose('x', token=1)",
    "may be given": "lib.more(1, **more)\nlib.more(*more)",
    "only renamed": "lib.renamed(1, 2)",
    "broken before": "lib.never()\nlib.load('x', token=1, wrong=2)\nfrom lib.nowhere import gone",
    "shadowed": "def go(lib):\n lib.gone()",
    "rebound": "model = lib.Model()\nmodel = other()\nmodel.run(1, 2)",
    "own member": f"{SUBCLASS} def old_method(self): ...\n def go(self):\n  self.old_method()",
    "patched": "lib.gone = lambda: None\nlib.gone()",
    "override that takes anything": f"{SUBCLASS} def log(self, logs, *args, **kwargs): ...",
    "override whose caller is replaced": f"{SUBCLASS} def train(self): ...\n def log(self, logs): ...",
    "member of two classes": "def go(model):\n model.shared_name()",
    "property that a new hook may serve": "lib.Tokens().pad_id",
    "mixin that subclasses may name": "lib.Net.from_pretrained().make_text()",
    "own field": "@dataclass\nclass Mine(lib.Options):\n strategy: str = ''\nMine(strategy='x')",
    "text": "'lib.gone()'  # lib.gone()",
}


@pytest.fixture
def findings(made_up):
    old = {"__init__.py": OLD, "tools.py": "def helper(): ...", "legacy.py": "thing = 1"}
    new = {"__init__.py": NEW, "tools.py": "def helper(): ..."}
    made_up.read("lib", old, old, new, new)
    return lambda code, before="1.0", after="1.3": made_up.check(code, {"lib": before}, {"lib": after}).code.findings


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_line_is_found(findings, kind):
    code, name, certain = BROKEN[kind]
    found = [item for item in findings(f"import lib\n{code}") if item.name != "lib.swapped(a)" or kind == "swapped"]
    assert [(item.place.line, item.name, item.at, item.certain) for item in found if not item.place.silenced] == [
        (code.count("\n") + 2, name, "1.2", certain)
    ]


@pytest.mark.parametrize("kind", FINE)
def test_a_line_that_still_works_is_left_alone(findings, kind):
    assert findings(f"import lib\n{FINE[kind]}") == []


def test_an_override_may_come_from_a_mixin(findings):
    [found] = findings("import lib\nclass Mix:\n def log(self, logs): ...\nclass Mine(Mix, lib.Model): ...")
    assert (found.place.line, found.name, found.certain) == (3, "lib.Model.log", True)


def test_an_override_is_only_likely_broken_if_its_caller_has_a_way_that_fits(made_up):
    base = "class Model:\n def log(self, a=0): ...\n def {}(self):\n  {}"
    made_up.read("lib", base.format("train", "self.log()"), base.format("fit", "self.log(1) if self.x else self.log()"))
    code = "import lib\nclass Mine(lib.Model):\n def log(self): ..."
    assert [item.certain for item in made_up.check(code, {"lib": "1.0"}, {"lib": "1.1"}).code.findings] == [False]


def test_an_override_that_already_misfitted_another_call_is_only_likely_broken(made_up):
    base = "class Model:\n def log(self, a=0, b=0): ...\n def start(self):\n  self.log(a=1)\n"
    made_up.read("lib", base, base + " def stop(self):\n  self.log(b=1)")
    code = "import lib\nclass Mine(lib.Model):\n def log(self): ..."
    assert [item.certain for item in made_up.check(code, {"lib": "1.0"}, {"lib": "1.1"}).code.findings] == [False]


def test_the_replacement_is_named(findings):
    found = findings("import lib\nlib.helper()\nlib.load('x', token=1)")
    assert [item.message for item in found] == [
        "lib.helper was removed in lib 1.2; use lib.tools.helper",
        "lib.load takes no keyword token since lib 1.2; use key",
    ]


def test_a_downgrade_is_worded_as_one(findings):
    [found] = findings("import lib\nlib.load('x', key=1)", before="1.3", after="1.0")
    assert (found.message, found.at) == ("lib.load takes no keyword key before lib 1.2; use token", "1.2")


def test_names_are_followed_through_the_project(findings):
    found = findings(
        {
            "src/app/__init__.py": "from .base import Base, load",
            "src/app/base.py": "from lib import Model, load\nclass Base(Model): ...",
            "tests/test_app.py": "import app\napp.load('x', token=1)\napp.Base().old_method()",
        }
    )
    assert [(item.place.path.name, item.place.line) for item in found] == [("test_app.py", 2), ("test_app.py", 3)]


def test_a_module_of_the_project_hides_the_package(findings):
    assert findings({"lib.py": "def gone(): ...", "app.py": "from lib import gone"}) == []


def test_a_module_beside_a_script_hides_the_package_though_it_is_not_read(findings):
    files = {".gitignore": "lib/", "lib/__init__.py": "def gone(): ...", "app.py": "from lib import gone"}
    assert findings(files) == []
    # Beside an installed package's record, it is that package.
    assert [item.name for item in findings({"lib-1.0.dist-info/RECORD": ""})] == ["lib.gone"]


def test_a_guard_around_a_namesake_in_another_file_hides_nothing(findings):
    files = {"a.py": "def main():\n from lib import gone", "b.py": "def main(): ...\nif hasattr(m, 'x'): main()"}
    assert [item.certain for item in findings(files)] == [True]


def test_a_module_that_is_only_imported_under_a_guard_is_guarded(findings):
    assert findings({"old.py": "from lib import gone", "app.py": "try: import old\nexcept ImportError: pass"}) == []


def test_a_lazily_loaded_module_is_not_guarded_by_its_import_for_type_checkers(findings):
    files = {"app/__init__.py": "if TYPE_CHECKING:\n from .core import x", "app/core.py": "from lib import gone"}
    assert [item.certain for item in findings(files)] == [True]


def test_the_package_that_changed_a_base_class_is_blamed(made_up):
    options = "from dataclasses import dataclass\n@dataclass\nclass Options:\n size: int = 1\n"
    made_up.read("base", f"{options} strategy: str = ''\n def old_method(self): ...", options)
    own = "import base\nfrom dataclasses import dataclass\n@dataclass\nclass Own(base.Options):\n own: int = 1"
    made_up.read("lib", own, own, requires=["base"])
    code = "import lib\nlib.Own(own=1, size=2, strategy='x').old_method()"
    for after in ({"lib": "1.0", "base": "1.1"}, {"lib": "1.1", "base": "1.1"}):
        found = made_up.check(code, {"lib": "1.0", "base": "1.0"}, after).code.findings
        assert {(item.package, item.name, item.certain) for item in found} == {
            ("base", "lib.Own(strategy)", True),
            ("base", "base.Options.old_method", True),
        }


def test_a_package_that_is_no_longer_listed_is_only_likely_gone(made_up):
    [found] = made_up.check("import yaml", {"pyyaml": "6.0", "other": "1"}, {"other": "1"}).code.findings
    assert (found.package, found.rule, found.certain) == ("pyyaml", "missing-package", False)
