"""What is taken from a document, and what that code does when Python runs it."""

import subprocess
import sys
from textwrap import indent

import pytest

from repro.registry.case import load_target
from repro.registry.errors import InputError
from tests.documents import fenced, notebook

BAD_REPR = "class Bent:\n    def __repr__(self): raise ValueError('bent')\n"


@pytest.fixture
def load(tmp_path):
    def loaded(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_target(tmp_path / name)

    return loaded


@pytest.fixture
def ran(load, tmp_path):
    """The output of the document's script, with its errors."""

    def output(name, text):
        script, folder = load(name, text).script, tmp_path / "probe"
        folder.mkdir(exist_ok=True)
        for file, content in {**script.files, script.filename: script.encoded()}.items():
            (folder / file).write_bytes(content)
        command = [sys.executable, "-S", "-u", folder / name]
        return subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    return output


def code_of(target):
    return [line.text for line in target.document.lines.values()]


def warnings_of(target):
    return [str(omission) for omission in target.document.omissions if not omission.harmless]


@pytest.mark.parametrize(
    ("cells", "printed"),
    [
        (["1 + 1\n'é' + 'b', 2", "3 + 3;", "display(4)"], "('éb', 2)\n4\n"),
        (["%time x = 2\ny = %time x + 1\n%timeit -n 1 -r1 -q print(y)", "%%time\n-y"], "3\n-3\n"),
        (["%%timeit -n 1 a = 5\nprint(a)", "# title", "#@title\n%%capture\nb = 6", "b"], "5\n6\n"),
        (["%env A=b c\n%env D e\nimport os\nos.environ['A'] + os.environ['D']"], "'b ce'\n"),
        (["!mkdir sub\n%cd sub", "%%writefile m.py\nx = '''a\\n'''", "import m\nm.x", "ls"], "'a\\n'\nm.py\n"),
        (["n = 2\nfound = !echo {n + 1} $n \\\n  x\nfound", "if n:\n    !echo in\n    len?"], "3 2 x\n['3 2 x']\nin\n"),
        (["!false\n!no-such-program 2>/dev/null\nprint('on')"], "on\n"),
        (["%%bash\npip install -q \\\n  lib\necho 'a' \\\n b"], "a b\n"),
        (["%%writefile s.py\nimport sys\nv = sys.argv[1]", "%run s.py 7\nv"], "'7'\n"),
        (["import asyncio\nq = await asyncio.sleep(0, 'a')", "async with asyncio.Lock():\n  p = q\np"], "'a'\n"),
        (["x = 1", "from __future__ import annotations\ndef f(a: Later): return a\nf(x)"], "1\n"),
        (["%matplotlib inline\ns = '''\n!kept\n%kept'''\nb = (7\n%len('ab'))\ns, b"], "('\\n!kept\\n%kept', 1)\n"),
        ([{"source": "1 / 0", "metadata": {"tags": ["raises-exception"]}}, "%%html\n<b>", "print(2)"], "2\n"),
    ],
)
def test_a_notebook_does_what_it_does_in_jupyter(ran, cells, printed):
    output = ran("a.ipynb", notebook(*cells))
    assert output.replace("__pycache__\n", "") == printed


@pytest.mark.parametrize(
    ("cells", "error"),
    [
        ([BAD_REPR, "Bent()"], "ValueError: bent"),
        (["class Table:\n    def _repr_html_(self): raise KeyError('html')", "display(Table())"], "KeyError: 'html'"),
        (["%%bash\nexit 3", "print('on')"], "exit status 3."),
        ([f"!{sys.executable} -S -c 'raise OSError'", "print('on')"], "exit status 1."),
    ],
)
def test_an_error_that_jupyter_would_show_is_a_failure(ran, cells, error):
    assert ran("a.ipynb", notebook(*cells)).rstrip().endswith(error)


@pytest.mark.parametrize(
    "command",
    [
        "%pip install lib==1.0 'other[x]>=2'",
        "!pip install -q -U lib==1.0 other[x]>=2 > /dev/null 2>&1",
        '! python3 -m pip -q install --upgrade-strategy eager lib==1.0 \\\n  "other[x]>=2"  # both',
        "!{sys.executable} -m pip install lib==0.9 && uv pip install --system lib==1.0 'other[x]>=2'",
        "pip install -qr wanted.txt",
        "%%capture\nif True:\n    !pip3 install lib==1.0; pip install 'other[x]>=2' | tail -1",
    ],
)
def test_an_install_becomes_requirements_and_is_never_run(load, tmp_path, command):
    (tmp_path / "wanted.txt").write_text("lib==1.0\nother[x]>=2\n")
    target = load("a.ipynb", notebook(command, "import lib"))
    assert (target.dependencies.requirements, target.stated.packages) == (("lib", "other[x]>=2"), {"lib": "1.0"})
    assert "install" not in target.script.source


def test_whatever_may_change_the_outcome_is_named_when_it_is_left_out(load):
    cells = ["%matplotlib inline\n!pip list\nimport lib", "!pip install git+https://example.org/lib.git\n%lsmagic"]
    cells += ["!apt-get install -y ffmpeg\n%load_ext cython", "%%cython\ncdef int a", "%conda install numpy=1.26 mkl"]
    target = load("a.ipynb", notebook(*cells))
    places = [warning.partition(":")[0] for warning in warnings_of(target)]
    assert places == ["cell 2, line 1", "cell 3, line 1", "cell 3, line 2", "cell 4, line 1", "cell 5, line 1"]
    assert target.dependencies.requirements == ("numpy==1.26.*",)


def test_a_notebook_states_what_pip_said_it_installed(load):
    said = "Collecting numpy>=1.17.0\n  Found existing installation: numpy 1.26.4\nSuccessfully installed lib-1.2\n"
    stated = load("a.ipynb", notebook({"source": "!pip install lib\nimport lib", "outputs": [{"text": [said]}]})).stated
    assert (stated.packages, stated.left_out) == ({"lib": "1.2"}, ())


def test_a_line_of_a_traceback_leads_to_its_cell(load, ran):
    text = notebook("# Title", "%%writefile a.txt\n1\n2", "!echo \\\n a\nx = 1\nawait x")
    line = load("a.ipynb", text).document.failing_line(ran("a.ipynb", text))
    assert (str(line.place), line.text) == ("cell 3, line 4", "await x")


@pytest.mark.parametrize(
    "session",
    [
        ">>> a = [1,\n...   2]\n>>> for n in a:\n...     print(n)\n...\n1\n2\n>>> len(a)\n2\n>>> exit()",
        "$ python\nPython 3.11.2 on linux\n>>>a = [1,\n 2]\n>>> for n in a:\n    n\n\n1\n...\n>>>\n>>> _",
        "\x1b[32mIn [\x1b[1m1\x1b[0m]: print(1)\nIn\xa0[2]:\xa0for n in 'ab':\n\xa0\xa0 ...: \xa0\xa0print(2)",
        "  >>> a = [1, 2]\n >>> for n in a:\n >>>     print(n)\n\n   >>> a[-1]\n",
        "In [1]: a = [1,\n   ...: 2]\n\nIn [2]: %time print(1)\nWall time: 1 ms\n\nIn [3]: print(2); 2 * 1\nOut[3]: 2",
        ">>> b\nTraceback (most recent call last):\nNameError: b\n>>> print(1, 2, 2, sep='\\n')",
    ],
)
@pytest.mark.parametrize("name", ["a.py", "a.txt", "a.md"])
def test_a_session_runs_its_inputs_and_shows_their_values(ran, name, session):
    assert ran(name, session) == "1\n2\n2\n"


def test_of_several_errors_in_a_session_the_last_real_one_is_sought(load):
    error = "Traceback (most recent call last):\n  ...\n{}Error: no\n".format
    target = load("a.txt", f">>> a()\n{error('Type')}>>> x = b()\n{error('Value')}>>> x\n{error('Name')}")
    assert code_of(target) == ["x = b()"]
    assert [warning.partition(":")[0] for warning in warnings_of(target)] == ["line 1", "line 9"]


def test_a_session_states_the_versions_that_it_prints(load):
    target = load("a.txt", ">>> import numpy as np, lib\n>>> np.__version__\n'2.0.1'\n>>> lib.table()\na 1.0\nb 2.0")
    assert target.stated.packages == {"numpy": "2.0.1"}


@pytest.mark.parametrize("more", ["", "def f[T](x: T): ...\n"], ids=["valid", "newer"])
def test_examples_in_a_docstring_do_not_make_a_document(load, more):
    source = f'"""\n>>> a()\n{fenced("import b")}"""\n{more}print(1)\n'
    assert load("a.py", source).script.source == source


REPORT = """# It is bent

### System Info
- `lib` version: 1.1
- Python version: 3.11.4
<details>
```
numpy==2.0.1
```
</details>

### Reproduction
```sh
$ pip install lib other==2.0
```
It comes from here:
```python
return self.bend(x)
```
1. Make one:

   ```py
   import lib, torch
   bent = lib.make()
   ```
2. Use it:
```
bent.use()

Traceback (most recent call last):
  File "a.py", line 1
ValueError: bent
```
```python
Traceback (most recent call last):
  File "a.py", line 1
    import lib
ValueError: bent
```
~~~
tensor([1., 2.])
~~~
```
{"a": 1}
```
### Workaround
```
pip install lib==1.0
```
```python
bent.mend()
```"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("saved", [REPORT, REPORT.replace("\n", "\r\n"), indent(REPORT, "    ")], ids=range(3))
@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_a_report_gives_its_reproduction_and_its_versions(load, name, saved, encoding):
    target = load(name, saved.encode(encoding))
    assert code_of(target) == ["import lib, torch", "bent = lib.make()", "bent.use()"]
    assert (target.stated.packages, target.stated.python) == ({"lib": "1.1", "numpy": "2.0.1", "other": "2.0"}, "3.11")
    assert target.dependencies.names == {"lib", "other", "torch"}
    assert target.script.source.split("\n").index("bent.use()") == REPORT.split("\n").index("bent.use()")
    assert all(any(text in said for said in warnings_of(target)) for text in ("self.bend", "mend()", "lib==1.0"))


def test_a_sentence_about_pip_installs_nothing(load):
    text = f"pip install fails on my machine\n\nI ran `pip install lib==1.0` too.\n{fenced('import lib')}"
    assert (load("a.md", text).dependencies.names, load("a.md", text).stated) == (set(), None)


def test_output_that_parses_as_python_is_not_run(load):
    text = fenced("from lib import Table\nrows = Table()") + "It prints:\n" + fenced("Table(rows=rows)", "")
    assert code_of(load("a.md", text)) == ["from lib import Table", "rows = Table()"]


def test_steps_of_a_report_that_are_not_taken_are_named(load):
    steps = "export FAST=1\n$ python a.py\n$ python a.py --steps 2\ntorchrun a.py\n$ python -m pip list"
    target = load("a.md", fenced("import lib\ndef test_it(): pass") + fenced(steps, "console"))
    assert [warning.partition(":")[0] for warning in warnings_of(target)] == ["line 3", "line 6", "line 8", "line 9"]


def test_a_block_that_another_imports_is_a_file(ran):
    assert ran("a.md", "In `shapes.py`:\n" + fenced("x = 1") + fenced("import shapes\nshapes.x")) == "1\n"


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.md", f"It fails.\n{fenced('ValueError: bent')}{fenced('ls -l', 'sh')}", "no Python code"),
        ("a.md", fenced("model.generate(inputs)"), "it uses inputs, which is not defined"),
        ("a.txt", "It fails when I do\nimport lib\nand so on.", "no fenced code"),
        ("a.ipynb", notebook("# Title", "%pip install lib"), "no Python code"),
        ("a.ipynb", "{", "not a valid notebook"),
        ("a.ipynb", notebook("x = '\0'"), "not text"),
    ],
)
def test_a_document_with_nothing_to_run_is_refused(load, name, text, words):
    with pytest.raises(InputError, match=words):
        load(name, text)
