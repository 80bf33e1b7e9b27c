"""Real scripts under the real hook: whatever carries an error to the script, the symptom is that error."""

import os
import sys
import sysconfig
import tempfile
import textwrap
from pathlib import Path

import pytest

from repro.registry.model import Ending, Environment, Evidence, Limits, Raised, Script, Symptom
from repro.registry.verdict import Outcome, judge, learn_symptom
from repro.runner.host.process import Stop
from repro.runner.probe.job import Job
from repro.runner.probe.local_run import run_here
from repro.runner.probe.report import Layout

CHILD = "[sys.executable, '-c', 'import widget; widget.work()']"
UNITTEST = "unittest.TextTestRunner().run(unittest.FunctionTestCase(widget.work))"
SHAPES = {
    "pool": "with multiprocessing.Pool(1) as pool: pool.apply(widget.work)",
    "executor": "with concurrent.futures.ProcessPoolExecutor(1) as pool: pool.submit(widget.work).result()",
    "initializer": "concurrent.futures.ProcessPoolExecutor(1, initializer=widget.work).submit(int).result()",
    "process": "child = multiprocessing.Process(target=widget.work); child.start(); child.join()",
    "process-checked": "p = multiprocessing.Process(target=widget.work); p.start(); p.join(); assert p.exitcode == 0",
    "data-loader": """
        try: widget.work()
        except Exception as error: kind, text = type(error), traceback.format_exc()
        raise kind(f'Caught {kind.__name__} in DataLoader worker process 0.\\nOriginal {text}')
    """,
    "long-traceback": """
        try: widget.work()
        except Exception: text = traceback.format_exc().replace('\\n', '\\n' + '  File "a", line 1, in f\\n' * 900, 1)
        raise RuntimeError('Worker 0 said:\\n' + text)
    """,
    "thread": "threading.Thread(target=widget.work).start()",
    "thread-unheard": "sys.stderr = open('log', 'w'); threading.Thread(target=widget.work).start()",
    "thread-missed": "results = []; t = threading.Thread(target=widget.work); t.start(); t.join(); results[0]",
    "group": """
        try: widget.work()
        except Exception as error: raise ExceptionGroup('some tasks', [ExceptionGroup('inner tasks', [error])])
    """,
    "child": f"subprocess.run({CHILD}, check=True)",
    "child-captured": f"subprocess.run({CHILD}, check=True, capture_output=True)",
    "child-status": f"sys.exit(subprocess.call({CHILD}) and 7)",
    "child-asserted": f"done = subprocess.run({CHILD}, capture_output=True)\nassert done.returncode == 0",
    "child-reported": f"if subprocess.call({CHILD}): raise RuntimeError('the child failed')",
    "child-exit-message": f"if subprocess.call({CHILD}): sys.exit('no luck')",
    "child-quoted": f"raise RuntimeError('said ' + subprocess.run({CHILD}, capture_output=True, text=True).stderr)",
    "child-repr": f"raise RuntimeError(subprocess.run({CHILD}, capture_output=True).stderr)",
    "child-rewrapped": f"""
        try: subprocess.check_output({CHILD}, stderr=subprocess.STDOUT)
        except subprocess.CalledProcessError: raise RuntimeError('no luck today')
    """,
    "child-without-traceback": """
        code = 'import widget\\ntry: widget.work()\\nexcept Exception as error: exit(repr(error))'
        subprocess.run([sys.executable, '-c', code], check=True)
    """,
    "child-with-group": """
        code = 'import widget\\ntry: widget.work()\\nexcept Exception as e: raise ExceptionGroup("a b", [e]) from None'
        subprocess.run([sys.executable, '-c', code], check=True)
    """,
    "unittest": f"sys.exit(not {UNITTEST}.wasSuccessful())",
    "unittest-asserted": f"result = {UNITTEST}\nassert result.wasSuccessful()",
    "pytest": "import pytest; sys.exit(pytest.main(['test_it.py']))",
    "unittest-unchecked": UNITTEST,
    "pytest-unchecked": "import pytest; pytest.main(['test_it.py'])",
    "pytest-short": "import pytest; assert pytest.main(['-q', '--tb=short', 'test_it.py']) == 0",
    "pytest-child": "subprocess.run([sys.executable, '-m', 'pytest', '-q', 'test_it.py'], check=True)",
}
TESTS = b"import widget\ndef test_first(): widget.work()\ndef test_last(): pass\n"
BENT = "raise ValueError('gear 3 is bent')"


def probe(shape, behaviour=BENT, python=sys.executable, seconds=60):
    code = textwrap.dedent(SHAPES.get(shape, shape))
    imports = [name for name in ("multiprocessing", "concurrent.futures", "subprocess", "unittest") if name in code]
    source = f"import {', '.join([*imports, 'sys', 'threading', 'traceback', 'widget'])}\n{code}"
    script = Script("script.py", source, {"widget.py": f"def work():\n    {behaviour}\n".encode(), "test_it.py": TESTS})
    job = Job(script, Environment(python="3.11", packages={}), Limits(seconds=seconds, memory_bytes=2**32))
    with tempfile.TemporaryDirectory() as folder:
        paths = sysconfig.get_paths()
        layout = Layout(os.path.realpath(folder), paths["purelib"], sys.prefix, paths["stdlib"], {})
        return run_here(job, Path(python), layout, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, Stop())


def outcome(evidence, symptom):
    return judge(evidence, [symptom]).outcome


@pytest.mark.parametrize("shape", SHAPES)
def test_the_inner_error_is_learned_and_another_is_not_the_bug(shape):
    symptom = learn_symptom(seen := probe(shape), "")
    assert "bent" in symptom.match and "Traceback" not in symptom.match
    assert outcome(seen, symptom) is Outcome.BUG
    # The same class, on a line that quotes the bug's words.
    other = probe(shape, "raise ValueError('gear 3 is bent'[:5] + 'missing')")
    assert outcome(other, symptom) is Outcome.OTHER_ERROR


@pytest.mark.parametrize("shape", ["pool", "data-loader", "group", "child", "thread", "pytest"])
@pytest.mark.parametrize(
    ("bug", "other"), [("{}['gear']", "{}['cog']"), ("assert 1 == 2", "assert 'a' == 'b'")], ids=["key", "assert"]
)
def test_an_inner_error_of_few_words_is_told_from_another(shape, bug, other):
    symptom = learn_symptom(seen := probe(shape, bug), "")
    assert (outcome(seen, symptom), outcome(probe(shape, other), symptom)) == (Outcome.BUG, Outcome.OTHER_ERROR)


@pytest.mark.parametrize("shape", ["child", "thread", "unittest"])
def test_a_declared_symptom_is_found_inside_a_wrapper_and_the_detail_names_it(shape):
    verdict = judge(probe(shape), [Symptom(raises="Exception", match="is bent")])
    assert verdict.outcome is Outcome.BUG
    assert verdict.detail.startswith("ValueError: gear 3 is bent")


def test_any_member_of_a_group_may_be_the_bug():
    evidence = probe("raise ExceptionGroup('tasks', [TimeoutError('too late'), ValueError('gear 3 is bent')])")
    assert outcome(evidence, Symptom(raises="ValueError", match="is bent")) is Outcome.BUG


def test_a_hang_after_a_thread_died_is_that_threads_error():
    evidence = probe("threading.Thread(target=widget.work).start(); threading.Event().wait()", seconds=2)
    assert (evidence.ending, learn_symptom(evidence, "").raises) == (Ending.TIMEOUT, "ValueError")


@pytest.mark.parametrize(
    "code",
    [
        "threading.Thread(target=sys.exit).start()",
        "threading.excepthook = lambda death: None; threading.Thread(target=widget.work).start()",
        "try: widget.work()\nexcept ValueError: traceback.print_exc()",
        f"assert subprocess.call({CHILD}) == 1",
        f"assert not {UNITTEST}.wasSuccessful()",
    ],
)
def test_an_error_that_the_script_deals_with_is_a_pass(code):
    assert judge(probe(code), []).outcome is Outcome.PASS


def test_an_error_that_was_survived_does_not_hide_the_one_that_ended_the_script():
    evidence = probe(f"done = subprocess.run({CHILD})\nlen(5)")
    assert learn_symptom(evidence, "").raises == "TypeError"


def test_a_worker_in_evidence_of_the_first_format_is_opened_too():
    text = '\n"""\nTraceback (most recent call last):\n  File "w.py", line 2, in work\nKeyError: \'gear\'\n"""'
    chain = (
        Raised(types=("KeyError", "Exception"), message="'gear'"),
        Raised(types=("_RemoteTraceback", "Exception"), message=text, link="cause"),
    )
    symptom = learn_symptom(Evidence(ending=Ending.EXITED, exit_code=1, exceptions=chain), "")
    assert (symptom.raises, symptom.match) == ("KeyError", "'gear'")


@pytest.mark.parametrize("minor", ["3.7", "3.8", "3.13"])
@pytest.mark.parametrize("shape", ["thread", "child-captured", "pool"])
def test_other_pythons_give_the_same_symptom(minor, shape):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    python = next(pyenv.glob(f"versions/{minor}.*/bin/python"), None) or pytest.skip(f"pyenv has no Python {minor}")
    evidence = probe(shape, python=python)
    assert evidence.facts["python"].startswith(minor)
    assert learn_symptom(evidence, "") == learn_symptom(probe("widget.work()"), "")


def test_a_thread_that_died_beside_an_unrelated_error_is_not_taken_for_it():
    assert (
        learn_symptom(probe("t = threading.Thread(target=widget.work); t.start(); t.join(); len(5)"), "").raises
        == "TypeError"
    )


def test_a_child_that_failed_harmlessly_does_not_take_over_an_assert():
    evidence = probe(f"done = subprocess.run({CHILD}, capture_output=True)\nassert 1 == 2")
    assert learn_symptom(evidence, "").statements == ("assert 1 == 2",)


def test_a_logged_traceback_is_not_taken_for_a_childs():
    evidence = probe("try: widget.work()\nexcept ValueError: traceback.print_exc()\nint(return_code=1)")
    assert learn_symptom(evidence, "").raises == "TypeError"


def test_a_childs_error_line_is_preferred_to_its_farewell():
    child = "[sys.executable, '-c', 'print(\"Error: no such gear\"); exit(\"Aborted!\")']"
    evidence = probe(f"subprocess.run({child}, check=True, capture_output=True)")
    assert "gear" in learn_symptom(evidence, "").match


@pytest.mark.parametrize(("file", "expected"), [("test_it.py", Outcome.PASS), ("widget.py", Outcome.UNAVAILABLE)])
def test_tests_whose_status_is_dropped_pass_only_if_one_ran(file, expected):
    assert judge(probe(f"import pytest; pytest.main(['{file}'])", "pass"), []).outcome is expected
