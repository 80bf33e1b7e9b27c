"""Each kind of error, in a tiny package that explains it and beside one that must not."""

import textwrap

import pytest

from repro.registry.api.names import suggested_names
from repro.registry.diagnosis.mentions import guessed_from_names

THING, OTHER = "def fetch_thing(): ...", "def other(): ..."
MISSING = "ImportError: cannot import name 'fetch_thing' from 'lib' (/env/site-packages/lib/__init__.py)"
MESSAGE = "Widgets from scripts are no longer supported, but found"


def traceback(*frames, error):
    lines = [f'  File "{path}", line 1, in {function}\n    {source}' for path, function, source in frames]
    return "\n".join(["Traceback (most recent call last):", *lines, error])


def test_a_removal_names_the_importer_and_both_ways_out(made_up):
    made_up.read("lib", THING, THING, OTHER)
    made_up.read("user", "from lib import fetch_thing", "from lib import fetch_thing", "")
    [blame] = made_up.diagnose(MISSING).blames
    assert (blame.sentence, blame.too_new, blame.certain) == ("lib removed fetch_thing in 1.2", False, True)
    assert blame.advice == ["user imported it up to 1.1: upgrade user, or hold lib<1.2."]


def test_the_traceback_decides_who_asked(made_up):
    made_up.read("lib", THING, OTHER)
    made_up.read("user", "from lib import fetch_thing", "")
    text = traceback(("/env/site-packages/stranger/load.py", "<module>", "from lib import fetch_thing"), error=MISSING)
    assert made_up.diagnose(text).blames[0].advice == [
        "stranger relies on it: look for a newer stranger, or hold lib<1.1."
    ]


def test_a_name_that_is_too_new_asks_for_an_upgrade(made_up):
    made_up.read("lib", OTHER, THING, THING)
    [blame] = made_up.diagnose(MISSING).blames
    assert (blame.change.kind, blame.too_new, blame.pin) == ("added", True, "lib>=1.1")


def test_versions_tell_too_new_from_removed(made_up):
    made_up.read("lib", OTHER, THING, THING, OTHER)
    assert made_up.blamed(MISSING, lib="1.0") == [("lib", "added", "1.1")]
    assert made_up.blamed(f"lib==1.3\n{MISSING}") == [("lib", "removed", "1.3")]
    assert [blame.certain for blame in made_up.diagnose(MISSING).blames] == [False, False]


def test_no_release_is_blamed_where_the_stated_one_has_the_name(made_up):
    made_up.read("lib", THING, OTHER)
    found = made_up.diagnose(MISSING, lib="1.0")
    assert found.blames == []
    assert "lib 1.0 does not give this error" in found.notes[0]


@pytest.mark.parametrize(
    "pasted",
    [
        MISSING.lower(),
        MISSING.upper(),
        MISSING.title(),
        MISSING.replace("'", '"'),
        MISSING.replace("'", "`"),
        MISSING.replace("'", ""),
        MISSING.replace("'", "&#39;"),
        textwrap.fill(MISSING, 20),
        "\n".join(MISSING[start : start + 36] for start in range(0, len(MISSING), 36)),
        f"\x1b[31m[rank0]: {MISSING}\x1b[0m\r\n",
        f"E   {MISSING}",
    ],
)
def test_case_quotes_and_wrapping_do_not_matter(made_up, pasted):
    made_up.read("lib", THING, OTHER)
    assert made_up.blamed(pasted) == [("lib", "removed", "1.1")]


CLASS = "class Loader:\n def {}: ..."
EXPLAINED = {
    "No module named 'lib.layers'": ({"layers.py": ""}, "", "removed"),
    "AttributeError: module 'lib' has no attribute 'fetch_thing'": (OTHER, THING, "added"),
    "AttributeError: 'Loader' object has no attribute 'reset'": (
        CLASS.format("reset(self)"),
        CLASS.format("go(self)"),
        "removed",
    ),
    "AttributeError: type object 'Loader' has no attribute 'go'": (
        CLASS.format("reset(self)"),
        CLASS.format("go(self)"),
        "added",
    ),
    "TypeError: Loader.__init__() got an unexpected keyword argument 'size'": (
        CLASS.format("__init__(self, size)"),
        CLASS.format("__init__(self)"),
        "removed",
    ),
    "TypeError: fetch_thing() got an unexpected keyword argument 'size'": (
        THING,
        "def fetch_thing(size): ...",
        "added",
    ),
    "TypeError: Loader.go() takes 1 positional argument but 2 were given": (
        CLASS.format("go(self, a)"),
        CLASS.format("go(self, *, a)"),
        "changed",
    ),
    "TypeError: fetch_thing() missing 1 required positional argument: 'size'": (
        THING,
        "def fetch_thing(size): ...",
        "changed",
    ),
    "bash: lib-cli: command not found": (
        {"{info}/entry_points.txt": "[console_scripts]\nlib-cli = lib:f"},
        "",
        "removed",
    ),
    "ValueError: The checkpoint has model type `llama9` but Transformers does not recognize this architecture.": (
        "",
        {"models/auto/table.py": "CONFIG_MAPPING_NAMES = dict([('llama9', 'Llama9Config')])"},
        "added",
    ),
    f"RuntimeError: {MESSAGE} cats.py": (
        "def load(path): ...",
        f"def load(path):\n raise RuntimeError(f'{MESSAGE} {{path}}')",
        "message",
    ),
}


@pytest.mark.parametrize("error", EXPLAINED)
def test_each_kind_of_error_gets_its_change(made_up, error):
    older, newer, kind = EXPLAINED[error]
    made_up.read("lib", older, older, newer)
    assert made_up.blamed(error) == [("lib", kind, "1.2")]


@pytest.mark.parametrize("error", EXPLAINED)
def test_the_same_error_gets_none_where_nothing_changed(made_up, error):
    made_up.read("lib", EXPLAINED[error][0], EXPLAINED[error][0])
    assert made_up.blamed(error) == []


UNEXPLAINED = {
    "it may be served by a hook": (MISSING, THING, "def __getattr__(name):\n return getattr(backend, name)"),
    "other numbers": (
        "TypeError: Loader.go() takes 3 positional arguments but 4 were given",
        CLASS.format("go(self, a, b, c)"),
        CLASS.format("go(self)"),
    ),
    "a reworded message": (
        f"RuntimeError: {MESSAGE} cats.py",
        "def load(path):\n raise RuntimeError('This loader cannot take a script in place of the data')",
        f"def load(path):\n raise RuntimeError(f'{MESSAGE} {{path}}')",
    ),
    "a private copy of a compiled operator's message": (
        f"RuntimeError: {MESSAGE} cats.py",
        {"__init__.py": "", "_C.so": "", "_refs.py": "def load(path): ..."},
        {"__init__.py": "", "_C.so": "", "_refs.py": f"def load(path):\n raise RuntimeError(f'{MESSAGE} {{path}}')"},
    ),
    "a message of another type": (
        f"OSError: {MESSAGE} cats.py",
        "def load(path): ...",
        f"def load(path):\n raise RuntimeError(f'{MESSAGE} {{path}}')",
    ),
    "a function that anyone may have": (
        "TypeError: load() got an unexpected keyword argument 'path'",
        "def load(path): ...",
        "def load(): ...",
    ),
    "the package asks itself": (
        traceback(("/env/site-packages/lib/core.py", "<module>", "from lib import fetch_thing"), error=MISSING),
        THING,
        OTHER,
    ),
    "a warning before another error": (f"UserWarning: {MISSING}\nZeroDivisionError: division by zero", THING, OTHER),
    "a file that hides the package": (MISSING.replace("/env/site-packages/lib/__init__", "/app/lib"), THING, OTHER),
    "a file in place of the package": (
        "ModuleNotFoundError: No module named 'lib.layers'; 'lib' is not a package",
        {"layers.py": ""},
        "",
    ),
    "another module's function of that name": (
        traceback(
            ("/app/run.py", "<module>", "stranger.fetch_thing(size=1)"),
            error="TypeError: fetch_thing() got an unexpected keyword argument 'size'",
        ),
        THING,
        "def fetch_thing(size): ...",
    ),
    **{
        f"another package's class of that name, in {function}": (
            traceback(
                ("/env/site-packages/stranger/core.py", function, source),
                error="AttributeError: 'Loader' object has no attribute 'go_on'",
            ),
            CLASS.format("go_on(self)"),
            CLASS.format("reset(self)"),
        )
        for function, source in [("fit", "self.go_on()"), ("__getattr__", "raise AttributeError(")]
    },
    "a broken installation": (f"{MISSING.partition('(')[0]}(unknown location)", THING, OTHER),
    "the user's own wrong case": (MISSING.replace("fetch_thing", "fetch_Thing"), THING, OTHER),
    "a circular import": (MISSING.replace("from 'lib'", "from partially initialized module 'lib'"), THING, OTHER),
}


@pytest.mark.parametrize("why", UNEXPLAINED)
def test_an_error_that_the_history_does_not_explain_gets_no_change(made_up, why):
    error, older, newer = UNEXPLAINED[why]
    made_up.read("lib", older, newer)
    assert made_up.blamed(error) == []


@pytest.mark.parametrize(("source", "certain"), [("fetch_thing(size=1)", False), ("lib.fetch_thing(size=1)", True)])
def test_a_function_with_a_short_name_is_certain_only_if_the_traceback_names_its_package(made_up, source, certain):
    made_up.read("lib", THING, "def fetch_thing(size): ...")
    error = "TypeError: fetch_thing() got an unexpected keyword argument 'size'"
    text = traceback(("/app/run.py", "<module>", source), error=error)
    assert [blame.certain for blame in made_up.diagnose(text).blames] == [certain]


@pytest.mark.parametrize(("last", "certain"), [("No module named 'stranger'", False), ("fetch_thing is needed", True)])
def test_an_error_that_was_caught_is_certain_only_if_the_last_repeats_it(made_up, last, certain):
    made_up.read("lib", THING, OTHER)
    text = f"{MISSING}\n\nDuring handling of the above exception, another exception occurred:\n\nImportError: {last}"
    assert [blame.certain for blame in made_up.diagnose(text).blames] == [certain]


def test_a_release_that_could_not_be_read_may_have_the_change_already(made_up):
    made_up.publish("lib", THING)
    made_up.index.add_file("lib", "lib-1.1-py3-none-any.whl", b"not a zip file", "2024-01-02")
    made_up.read("lib", OTHER, first=2)
    [blame] = made_up.diagnose(MISSING).blames
    assert (blame.sentence, blame.pin) == ("lib removed fetch_thing in 1.2 at the latest", "lib<1.1")
    assert not blame.certain


def test_an_override_that_no_longer_fits_blames_the_caller_and_names_the_release_that_fits(made_up):
    base, override = (
        "class Runner:\n def log(self, {}): ...",
        "import lib\nclass Tuner(lib.Runner):\n def log(self, {}): ...",
    )
    made_up.read("lib", base.format("logs"), base.format("logs, start=None"))
    made_up.read("user", override.format("logs"), override.format("logs"), override.format("logs, start=None"))
    first = made_up.diagnose("TypeError: Tuner.log() takes 2 positional arguments but 3 were given").blames[0]
    assert (first.change.package, first.change.at) == ("lib", "1.1")
    assert first.advice == ["user's Tuner.log overrode it in that form up to 1.1: upgrade user, or hold lib<1.1."]


def test_a_bare_class_that_two_packages_have_needs_the_traceback_or_the_versions(made_up):
    made_up.read("lib", CLASS.format("go(self)"), CLASS.format("reset(self)"))
    made_up.read("user", CLASS.format("go(self)"), CLASS.format("go(self)"), CLASS.format("reset(self)"))
    error = "AttributeError: 'Loader' object has no attribute 'go'"
    assert made_up.blamed(error) == []
    assert "lib.Loader or user.Loader" in made_up.diagnose(error).notes[0]
    assert made_up.blamed(error, user="1.2", torch="2.0", numpy="2.0") == [("user", "removed", "1.2")]


def test_of_two_breaks_the_one_that_lasted_longer_comes_first(made_up):
    made_up.read("lib", THING, OTHER, THING, OTHER, OTHER, OTHER, THING, OTHER, OTHER)
    assert [at for _, kind, at in made_up.blamed(MISSING) if kind == "removed"] == ["1.3", "1.7", "1.1"]


def test_a_dataclass_lacks_a_field_only_if_its_base_in_another_package_never_has_it(made_up):
    made_up.read("base", "class Mixin: ...\n@dataclass\nclass Options:\n kept_size: int")
    config = "import base\n@dataclass\nclass Config(base.Options, base.Mixin):\n {}"
    made_up.read("lib", config.format("kept_size: int\n lost_size: int"), config.format("pass"))
    error = "TypeError: Config.__init__() got an unexpected keyword argument '{}'"
    assert made_up.blamed(error.format("lost_size")) == [("lib", "removed", "1.1")]
    assert made_up.blamed(error.format("kept_size")) == []


@pytest.mark.parametrize("recase", [str.lower, str.upper, str.swapcase])
@pytest.mark.parametrize("error", EXPLAINED)
def test_each_kind_of_error_may_have_lost_its_case(made_up, error, recase):
    older, newer, kind = EXPLAINED[error]
    made_up.read("lib", older, newer)
    assert made_up.blamed(recase(error)) == [("lib", kind, "1.1")]


def test_a_model_type_that_other_code_registers_breaks_when_it_is_added(made_up):
    table = {"models/auto/table.py": "CONFIG_MAPPING_NAMES = dict([('aim9', 'Aim9Config')])"}
    made_up.read("transformers", "", table)
    [blame] = made_up.diagnose("ValueError: 'aim9' is already used by a Transformers config, pick another name.").blames
    assert (blame.change.at, blame.too_new, blame.pin) == ("1.1", False, "transformers<1.1")


def test_a_pin_stays_within_the_releases_that_have_the_name(made_up):
    made_up.read("lib", OTHER, THING, THING, OTHER)
    assert {blame.pin for blame in made_up.diagnose(MISSING).blames} == {"lib>=1.1,<1.3"}


def test_a_name_among_a_few_words_gets_a_guess(made_up):
    options = "\n@dataclass\nclass Options:\n kept_size: int\n"
    made_up.read("lib", f"{THING}{options} lost_size: int = 0", f"{OTHER}{options}def new_thing(): ...")
    removed, keyword = "lib removed fetch_thing in 1.1", "lib removed the keyword lost_size of Options in 1.1"
    for text, sentences in {
        "ImportError: cannot import name 'fetch_thing'": [removed],
        "cannot import fetch_thing from lib": [removed],
        "where is lib.fetch_thing": [removed],
        "lost_size": [keyword],
        "cannot import new_thing": ["lib added new_thing in 1.1"],
        "new_thing is slow": [],
        "kept_size": [],
        "cannot import fetch_thing from gadget": [],
        "ValueError: lost_size must be positive": [],
    }.items():
        guesses = guessed_from_names(text, made_up.history, {})
        assert [(blame.sentence, blame.certain) for blame in guesses] == [(each, False) for each in sentences], text
    assert guessed_from_names("lost_size", made_up.history, {"lib": "1.0"}) == []
    assert suggested_names(made_up.history, "lost_size") == "Did you mean lib.Options(lost_size)?"
