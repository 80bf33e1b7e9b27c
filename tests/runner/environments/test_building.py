"""What makes an environment cheap changes nothing that a probe sees."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from repro.runner.environments.bytecode import link_bytecode
from repro.runner.environments.manifest import Manifest, owners_in
from tests.runner.backends.jobs import job_of, opened


@pytest.mark.parametrize("cache", ["c", "it's a cache", "long" * 40])
def test_commands_start_the_environments_own_python(repro, index, monkeypatch, tmp_path, cache):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path / cache))
    files = {
        "{info}/entry_points.txt": "[console_scripts]\ndeclared = widget:main\n",
        "widget-1.0.data/scripts/shipped": "#!python\nimport widget\nwidget.main()\n",
    }
    index.add(
        "widget", "1.0", "def main(): print(__import__('os').path.basename(__import__('sys').argv[0]))", files=files
    )
    code = "import subprocess\nfor name in ('declared', 'shipped'): subprocess.run([name], check=True)"
    with opened() as backend:
        assert backend.run(job_of(code, {"widget": "1.0"})).output == "declared\nshipped\n"


def test_the_real_path_of_a_shared_torch_stays_out_of_the_evidence(repro, index):
    index.add("torch", "2.3.1")
    index.add("widget", "1.0")
    job = job_of("import os, torch\nprint(os.path.realpath(torch.__file__))", {"torch": "2.3.1", "widget": "1.0"})
    with opened() as backend:
        assert backend.run(job).output == "<site-packages>/torch/__init__.py\n"


def test_a_change_to_a_watched_torch_is_purged(repro, index):
    index.add("torch", "2.3.1", "intact = True")
    check = job_of("import torch\nprint(torch.intact)", {"torch": "2.3.1"})
    vandal = job_of("import torch\nopen(torch.__file__, 'a').write('intact = False')", {"torch": "2.3.1"})
    with opened() as backend:
        runs = [backend.run(job) for job in (check, check, check, vandal, check)]
    assert [run.changed_files or run.output for run in runs] == [*["True\n"] * 3, "torch", "True\n"]


def test_the_standard_librarys_bytecode_is_used_but_never_stale_or_written_to(tmp_path):
    (source := tmp_path / "stdlib/part/tool.py").parent.mkdir(parents=True)

    def imported(code, time, **variables):
        source.write_text(code)
        os.utime(source, (time, time))
        command = [sys.executable, "-S", "-c", "import part.tool"]
        return subprocess.check_output(command, cwd=tmp_path / "stdlib", env=variables, text=True)

    imported("print(1)", 1)
    (compiled,) = source.parent.glob("__pycache__/*")
    original, prefix = compiled.read_bytes(), tmp_path / "prefix"
    empty = Manifest("", None, {}, {}, {}, {}, 0)
    link_bytecode(prefix, tmp_path / "lasting", Path(), empty, [str(tmp_path / "stdlib")])
    # Only the bytecode still says 1.
    assert imported("print(2)", 1, PYTHONPYCACHEPREFIX=str(prefix)) == "1\n"
    assert imported("print(3)", 2, PYTHONPYCACHEPREFIX=str(prefix)) == "3\n"
    assert compiled.read_bytes() == original


def test_owners_are_read_from_quoted_and_plain_rows(tmp_path):
    (tmp_path / "My_Lib-1.dist-info").mkdir()
    rows = ['"a,b/c.py",,', "lib/x.py,,", '"lib/y,z.py",,', "one.py,sha256=a/b,1", "../../bin/x,,", ""]
    (tmp_path / "My_Lib-1.dist-info/RECORD").write_text("\n".join(rows))
    assert owners_in(tmp_path) == {entry: ["my-lib"] for entry in ("a,b", "lib", "one.py")}
