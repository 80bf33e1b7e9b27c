"""Made-up packages are read, and then imported. Python is the oracle."""

import importlib
import inspect
import io
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from repro.registry.api.facts import Fact, Key
from repro.registry.api.package import PackageApi
from repro.registry.api.segments import ReadRelease, differences, write_segment
from repro.registry.api.surface import Presence, Surface
from repro.runner.reading.archives import opened
from repro.runner.reading.release import ReleaseReader
from tests.index import wheel

seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)
PACKAGE = "made_up_for_reading"
FUNCTIONS, CLASSES, MEMBERS = ["f", "g", "_h"], ["A", "B", "_C"], ["x", "y", "_z"]
NAMES = [*FUNCTIONS, *CLASSES]
PARAMETERS = ["", "a", "a, b=1", "a, /, b", "a, *, b", "*args, b=2", "b=1, **kwargs", "a, b, /"]


@st.composite
def class_statements(draw, name, bases):
    base = draw(st.sampled_from(["", *bases]))
    members = draw(st.lists(st.sampled_from(MEMBERS), unique=True))
    if draw(st.booleans()):
        fields = [f"    {member}: int = 0" for member in members]
        return ["@__import__('dataclasses').dataclass", f"class {name}({base}):", *fields, "    pass"]
    forms = ["    {} = 1", "    def {}(self, PARAMETERS): ...", "    @property\n    def {}(self): ..."]
    lines = [draw(st.sampled_from(forms)).format(member) for member in members]
    lines = [line.replace("PARAMETERS", draw(st.sampled_from(PARAMETERS))) for line in lines]
    return [f"class {name}({base}):", *lines, "    pass"]


@st.composite
def packages(draw):
    """Each module may import from those before it. A name is bound once in a module, as in real code."""
    files, bound_in, exported_by = {}, {}, {}
    for module in ["one", "two", "three", "__init__"]:
        lines, bound = [], set()
        if bound_in and draw(st.booleans()):
            source = draw(st.sampled_from(sorted(bound_in)))
            lines.append(f"from .{source} import *")
            bound |= exported_by[source]
        for name in draw(st.lists(st.sampled_from(NAMES), unique=True)):
            sources = sorted(source for source, names in bound_in.items() if name in names)
            way = draw(st.sampled_from(["define", "import", "typing", "delete"] if sources else ["define"]))
            if name in bound:
                continue
            if way == "typing":
                lines += ["TYPE_CHECKING = False", "if TYPE_CHECKING:", f"    from .{sources[0]} import {name}"]
                continue
            if way != "define":
                lines.append(
                    f"from {draw(st.sampled_from(['', PACKAGE]))}.{draw(st.sampled_from(sources))} import {name}"
                )
            elif name in FUNCTIONS:
                lines.append(f"def {name}({draw(st.sampled_from(PARAMETERS))}): ...")
            else:
                lines += draw(class_statements(name, sorted(bound.intersection(CLASSES))))
            if way == "delete":
                lines.append(f"del {name}")
            else:
                bound.add(name)
        exported = {name for name in bound if not name.startswith("_")}
        if bound and draw(st.booleans()):
            exported = draw(st.sets(st.sampled_from(sorted(bound))))
            lines.append(f"__all__ = {sorted(exported)}")
        files[f"{PACKAGE}/{module}.py"], bound_in[module], exported_by[module] = "\n".join(lines), bound, exported
    return files


@contextmanager
def imported(files):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, PACKAGE).mkdir()
        for path, text in files.items():
            Path(folder, path).write_text(text)
        names = [path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in files]
        sys.path.insert(0, folder)
        try:
            yield [importlib.import_module(name) for name in names]
        finally:
            sys.path.remove(folder)
            for name in names:
                sys.modules.pop(name, None)


def agrees_on_parameters(surface, found, real):
    if signature := surface.signature(found):
        parameters = inspect.signature(real.__init__ if inspect.isclass(real) else real).parameters.values()
        named = [item for item in parameters if item.kind in (item.POSITIONAL_OR_KEYWORD, item.KEYWORD_ONLY)]
        assert signature.keywords - {"self"} == {item.name for item in named} - {"self"}
        assert signature.any_keyword == any(item.kind is item.VAR_KEYWORD for item in parameters)


@seeded
@given(packages())
def test_reading_says_what_importing_shows(files):
    filename, content = wheel(PACKAGE, "1.0", files)
    with opened(io.BytesIO(content), filename) as archive:
        surface = Surface(ReleaseReader().read(archive).facts.get)
    presence = {True: Presence.PRESENT, False: Presence.ABSENT}
    with imported(files) as modules:
        for module in modules:
            for name in NAMES:
                found, real = surface.find(f"{module.__name__}.{name}"), getattr(module, name, None)
                assert found.presence is presence[real is not None], (module.__name__, name)
                if real is not None:
                    assert found.key.module == real.__module__
                    agrees_on_parameters(surface, found, real)
                for member in MEMBERS if inspect.isclass(real) else ():
                    inner = surface.inside(found, member)
                    assert inner.presence is presence[hasattr(real, member)], (module.__name__, name, member)


KEYS = st.builds(Key, st.sampled_from(["a", "A", "ab", "é", "~0a1b2c", "_"]), st.sampled_from(["lib", "lib:C"]))
FACTS = st.builds(Fact, st.sampled_from(["value", "function"]), st.text("a\t\n{é", max_size=2))


@seeded
@given(st.lists(st.tuples(st.dictionaries(KEYS, FACTS), st.booleans(), st.integers(0)), min_size=1, max_size=6))
def test_every_release_comes_back_whole_however_it_was_split_and_whatever_its_base(releases):
    with tempfile.TemporaryDirectory() as folder:
        entries, rows = [], []
        for number, (facts, ends_segment, base) in enumerate(releases):
            entries.append(ReadRelease(f"1.{number}", f"1.{base % number}" if number else None))
            rows += differences(f"1.{number}", facts, releases[base % number][0] if number else {})
            if ends_segment or number == len(releases) - 1:
                write_segment(Path(folder), entries, rows)
                entries, rows = [], []
        package = PackageApi("lib", [Path(folder)])
        for number, (facts, _, _) in enumerate(releases):
            assert package.facts(f"1.{number}") == facts
            messages = package.timelines_on("messages", lambda line: True)
            for key in {key for others, _, _ in releases for key in others}:
                assert (messages.get(key) or package.timeline(key)).get(f"1.{number}") == facts.get(key)
