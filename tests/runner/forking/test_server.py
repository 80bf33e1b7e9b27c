import os
from dataclasses import replace

import psutil
import pytest

from repro.registry.model import Ending
from repro.runner.forking.stages import can_fork
from tests.runner.backends.jobs import job_of, opened
from tests.torches import COUNTED_TORCH, add_torch
from tests.workbench import wait_until

FAILS_AT_LAST = (
    "import torch, widget\nimport atexit\natexit.register(print, 'at exit')\nprint('begun')\nwidget.work()\n"
)


def job(code, widget="1.0", numpy="1.0", **more):
    return job_of(code, {"torch": "2.5.1", "numpy": numpy, "widget": widget}, may_fork=True, **more)


@pytest.fixture
def backend(repro, index):
    add_torch(index)
    index.add("numpy", "2.0")
    index.add_history("widget", "pb")
    with opened() as local:
        yield local


def comparable(evidence):
    return evidence.model_dump(exclude={"seconds", "peak_memory_bytes", "forked"})


def test_a_fork_leaves_the_evidence_of_a_plain_run(backend):
    scripts = [
        FAILS_AT_LAST,
        "import torch\ntorch.fail()",
        "import sys, torch\nprint(sys.argv[1:], __name__, __file__, sorted(globals()), sys.prefix)\nsys.exit('why')",
        "import sys, torch\nsys.exit(125)",
        "import os, torch\nos.abort()",
        "import threading, torch\nthreading.Timer(0.05, print, ['late']).start()",
        "import multiprocessing, torch, widget\nif __name__ == '__main__':\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n        print(pool.apply(str, [1]))",
    ]
    backend.run(job("import torch"))  # So that torch comes from another environment than the script's.
    for code in scripts:
        asked = job(code, widget="1.1", arguments=["one"])
        forked, plain = backend.run(asked), backend.run(replace(asked, may_fork=False))
        assert (forked.forked, plain.forked) == (True, False)
        if "abort" in code:  # The fault handler lists every frame and address.
            assert forked.signal == plain.signal == "SIGABRT"
        else:
            assert comparable(forked) == comparable(plain)


def test_what_an_import_did_to_the_path_and_the_variables_is_kept(backend, index):
    index.add("widget", "2.0", "import os, sys\nsys.path.insert(0, '/vendored')\nos.environ['PATH'] += ':/tools'")
    backend.run(job("import torch"))
    asked = job("import os, sys, torch, widget\nprint(sys.path, os.environ['PATH'])", widget="2.0")
    assert backend.run(asked).output == backend.run(replace(asked, may_fork=False)).output


def test_torch_is_imported_again_only_if_what_it_imports_differs(backend):
    code = "import torch, widget\nprint(torch.imported_by, torch.numpy.__version__, widget.__version__)"
    asked = [job(code), job(code, widget="1.1"), job(code, numpy="2.0"), job(code)]
    said = [backend.run(one).output.split()[-3:] for one in asked]
    assert [words[1:] for words in said] == [["1.0", "1.0"], ["1.0", "1.1"], ["2.0", "1.0"], ["1.0", "1.0"]]
    first, second, third, fourth = (words[0] for words in said)
    assert first == second == fourth != third


def test_a_package_that_torch_sought_in_vain_counts_too(backend, index):
    index.add("optree", "1.0")
    without = job("import torch\nprint(torch.has_optree)")
    environment = without.environment.model_copy(update={"packages": without.environment.packages | {"optree": "1.0"}})
    said = [backend.run(one).output.split()[-1] for one in (without, replace(without, environment=environment))]
    assert said == ["False", "True"]


def test_each_fork_has_its_own_folders_and_seeds_and_leaves_nothing_running(backend):
    code = """import os, random, subprocess, tempfile, torch
print(os.listdir(), os.listdir(os.path.expanduser("~")), os.listdir(tempfile.gettempdir()), torch.state)
torch.state.append(1)
for folder in (".", os.path.expanduser("~"), tempfile.gettempdir()):
    open(folder + "/left", "w").close()
os.rmdir(torch.cache)
print(random.random(), torch.default_generator.value, subprocess.Popen(["sleep", "60"], start_new_session=True).pid)
"""
    first, second = (backend.run(job(code)).output.splitlines()[-2:] for _ in range(2))
    assert first[0] == second[0] == "['script.py'] ['cache'] [] []"
    assert all(one != other for one, other in zip(first[1].split(), second[1].split(), strict=True))
    assert not psutil.pid_exists(int(first[1].split()[-1]))


def test_limits_hold_and_the_server_outlives_a_timeout(backend):
    slow = backend.run(job("import time, torch\nprint(torch.imported_by)\ntime.sleep(60)", seconds=1))
    assert (slow.ending, slow.forked) == (Ending.TIMEOUT, True)
    assert backend.run(job("import torch\nprint(torch.imported_by)")).output == slow.output
    assert backend.run(job("import torch\nheld = b'x' * 2**28", memory=2**27)).ending is Ending.MEMORY


def test_a_script_that_kills_its_server_is_run_plain(backend):
    code = "import os, sys, torch\nif torch.imported_by != os.getpid():\n    os.kill(os.getppid(), 9)\nprint('done')"
    evidence = backend.run(job(code))
    assert (evidence.exit_code, evidence.forked) == (0, False)
    assert backend.run(job("import torch")).forked


@pytest.mark.parametrize(
    "unfit",
    [
        "import threading, time\nthreading.Thread(target=time.sleep, args=[60], daemon=True).start()",
        "device = open('/dev/null')",
        "raise ImportError('no libcudnn')",
    ],
)
def test_nothing_is_forked_from_a_thread_pool_an_open_device_or_a_failed_import(repro, index, unfit):
    add_torch(index)
    add_torch(index, "2.3.1", COUNTED_TORCH + unfit)
    index.add("widget", "1.0", f"import os\nimported_by = os.getpid()\n{unfit}")
    code = "import os, torch, widget\nprint(widget.imported_by == os.getpid())"
    with opened() as backend:
        evidence = backend.run(job(code))
        assert evidence.forked and evidence.output.splitlines()[-1] in ("True", "ImportError: no libcudnn")
        assert not backend.run(job_of("import torch", {"torch": "2.3.1", "numpy": "1.0"}, may_fork=True)).forked


def test_a_fork_that_edits_the_servers_packages_is_noticed(backend):
    backend.run(job("import torch"))
    edit = "import numpy\nopen(numpy.__path__[0] + '/added.py', 'w').close()"
    assert backend.run(job(edit, widget="1.1")).changed_files == "numpy"
    assert backend.run(job("import os, numpy\nprint(os.listdir(numpy.__path__[0]))")).output.endswith(
        "['__init__.py']\n"
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('"""Words."""\nimport os\nimport torch\nprint(os.environ["A"], os.environ.get("B"))', True),
        ("from transformers import pipeline", True),
        ("import os\nos.environ['OMP_NUM_THREADS'] = '1'\nimport torch", False),
        ("import os, transformers\nos.environ.setdefault('A', '1')", False),
        ("from os import environ as settings\nimport torch\nsettings['A'] = '1'", False),
        ("import warnings\nwarnings.simplefilter('error')\nimport torch", False),
        ("import numpy\nnumpy.float = float\nimport torch", False),
        ("print(1)", False),
        ("import torch\n)", False),
    ],
)
def test_a_script_that_prepares_for_its_imports_is_not_forked(code, expected):
    assert can_fork(job_of(code).script) is expected


def test_the_server_dies_with_repro(repro, index, tmp_path):
    add_torch(index)
    index.add_history("widget", "pppp")
    pids = tmp_path / "pids"
    code = f"""import os, time, torch
with open({str(pids)!r}, "a") as file:
    print(os.getpid(), torch.imported_by, file=file)
time.sleep(60)
"""
    with repro.start("matrix", repro.case(code=code, dependencies=["widget", "torch"]), "-j1") as running:
        wait_until(lambda: pids.exists() and pids.read_text())
        fork, server = map(int, pids.read_text().split())
        assert fork != server
        everything = psutil.Process(running.pid).children(recursive=True)
        os.kill(running.pid, 9)
    assert {fork, server} <= {process.pid for process in everything}
    wait_until(lambda: not any(process.is_running() and process.status() != "zombie" for process in everything))
