"""Neither a script nor an interruption spoils the tool, stored results or later probes."""

import json
import signal
import threading
from pathlib import Path

import psutil
import pytest

from repro.registry.filesystem import Home
from repro.registry.store import Store
from tests.workbench import wait_until


def run(repro, code, *more, status=0):
    return repro("run", repro.script(code), "--json", *more, status=status).result


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stored_attempts():
    with Store(Home.locate().database) as store:
        return [attempt for code in store.codes() for attempt in store.records(code).attempts]


def test_a_probe_has_its_own_folders_and_few_variables(repro, monkeypatch):
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "AWS_SECRET_ACCESS_KEY", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "1")
    code = "import json, os, sys\nopen('left', 'w')\nprint(json.dumps([dict(os.environ), os.getcwd(), sys.argv[1:]]))"
    variables, folder, arguments = json.loads(run(repro, code, "--", "--json", "a b")["evidence"]["output"])
    assert not variables.keys() & {"PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "AWS_SECRET_ACCESS_KEY", "REPRO_HOME"}
    assert (variables["HOME"], folder, arguments) == ("<probe>/home", "<probe>/work", ["--json", "a b"])
    assert (variables["CUDA_VISIBLE_DEVICES"], variables["HF_HUB_OFFLINE"]) == ("", "1")
    assert not (repro.folder / "left").exists()


def test_the_chain_is_recorded_whatever_hooks_the_script_sets(repro):
    code = """
        import sys
        sys.excepthook = lambda *error: None
        try:
            {}["hf_abcdefghijklmnopqrstuvwxyz0123 /home/ada/x"]
        except KeyError as error:
            raise RuntimeError(
                "outer"
            ) from error
    """
    outer, inner = run(repro, code, status=1)["evidence"]["exceptions"]
    assert (outer["types"][0], outer["statements"]) == ("RuntimeError", ['raise RuntimeError( "outer" ) from error'])
    assert (inner["message"], inner["link"]) == ("'<token> ~/x'", "cause")


def test_exit_125_cannot_tell(repro):
    result = run(repro, "print('no such feature'); raise SystemExit(125)", status=3)
    assert (result["outcome"], result["detail"]) == ("unavailable", "no such feature")


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("time.sleep(600)", 1)])
def test_daemons_end_with_the_probe(repro, ending, status):
    code = f"""
        import os, signal, time
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if (child := os.fork()) == 0:
            os.setsid()
            if (daemon := os.fork()):
                print(daemon)
                os._exit(0)
            time.sleep(600)
        os.waitpid(child, 0)
        {ending}
    """
    evidence = run(repro, code, "--timeout", "2", status=status)["evidence"]
    assert evidence["ending"] == ("timeout" if status else "exited")
    assert gone(int(evidence["output"]))


def test_a_flood_of_output_is_trimmed_and_its_end_kept(repro):
    result = run(repro, "import sys\nfor _ in range(200): sys.stdout.write('x' * 10**6)\nprint('the end')")
    assert result["evidence"]["output"].endswith("the end\n")
    assert len(result["evidence"]["output"]) < 20_000


def test_a_memory_hog_is_killed(repro):
    code = "import time\nheap = b'x' * 400_000_000\ntime.sleep(600)"
    assert run(repro, code, "--memory", "200MB", status=1)["evidence"]["ending"] == "memory"


def test_a_timeout_is_reused_only_under_limits_as_tight(repro, index):
    index.add("widget", "1.0", "def work(): __import__('time').sleep(1)")
    command = ("matrix", repro.case(), "--json", "--timeout")
    assert repro(*command, "0.4").json["results"][0]["outcome"] == "other-error"
    search = ("bisect", repro.case(), "--pkg", "widget", "--json", "--timeout")
    assert repro(*search, "0.3", status=3).result["probes"] == 0
    assert repro(*search, "30", status=3).result["releases"][0]["outcome"] == "pass"


def test_a_timeout_beside_other_probes_is_confirmed_alone(repro, index):
    index.add_history("widget", "pp")
    hangs_in_company = f"""
        import os, time, widget
        open({str(repro.folder)!r} + "/pid-" + str(os.getpid()), "w")
        time.sleep(1)
        others = [name[4:] for name in os.listdir({str(repro.folder)!r}) if name.startswith("pid-")]
        if sum(os.path.exists("/proc/" + pid) for pid in others) > 1:
            time.sleep(600)
    """
    done = repro("matrix", repro.case(code=hangs_in_company), "--json", "--jobs", "2", "--timeout", "2.5")
    assert [cell["outcome"] for cell in done.json["results"]] == ["pass", "pass"]
    assert len(list(repro.folder.glob("pid-*"))) > 2


@pytest.mark.parametrize("victim", ["helper", "torch"])
def test_writing_into_site_packages_spoils_no_later_probe(repro, index, victim):
    index.add(victim, "2.3.1", "intact = True")
    index.add_history("widget", "ppp", requires=[victim])
    check = f"import {victim}, importlib.util as u\nassert {victim}.intact and not u.find_spec('planted')"
    run(repro, check, "--with", "widget==1.0")
    vandal = f"import {victim}, widget\nopen({victim}.__file__, 'a').write('intact = False')\n"
    vandal += "open(widget.__path__[0] + '/../planted.py', 'w')"
    assert victim in run(repro, vandal, "--with", "widget==1.1")["evidence"]["facts"]["changed_files"]
    for version in ("1.0", "1.1", "1.2"):
        assert run(repro, check, "--with", f"widget=={version}")["outcome"] == "pass"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_probe_loses_nothing_and_leaves_nothing(repro, index, how):
    marker = repro.folder / "running"
    index.add("helper", "1.0", "intact = True")
    index.add_history("widget", "pb", requires=["helper"])
    code = f"""
        import os, time, helper, widget
        assert helper.intact
        if widget.__version__ == "1.0" and not os.path.exists({str(marker)!r}):
            open(helper.__file__, "a").write("intact = False")
            with open({str(marker)!r}, "w") as file:
                file.write(str(os.getpid()) + " " + os.getcwd())
            time.sleep(600)
        widget.work()
    """
    command = ("bisect", repro.case(code=code), "--pkg", "widget", "--json")
    with repro.start(*command) as process:
        wait_until(lambda: marker.exists() and marker.read_text())
        process.send_signal(how)
        said = process.communicate()[1]
    assert process.returncode == (-9 if how is signal.SIGKILL else 130)
    assert "Traceback" not in said
    pid, scratch = marker.read_text().split(" ", 1)
    wait_until(lambda: gone(int(pid)))
    assert len(stored_attempts()) == 1
    resumed = repro(*command)
    assert (resumed.transitions, resumed.result["probes"]) == ([("broke", "1.1")], 7)
    assert not Path(scratch).exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_during_an_install_leaves_no_half_built_environment(repro, index, how):
    index.add_history("widget", "p")
    environments = Home.locate().cache / "environments"
    installing, release = threading.Event(), threading.Event()

    def stall(filename):
        if environments.exists():
            installing.set()
            release.wait(60)

    command = ("run", repro.script(), "--with", "widget==1.0", "--json")
    # Planned beforehand, since reading a wheel's metadata may put the wheel in the cache.
    repro(*command)
    repro("gc", "--all")
    index.before_download = stall
    with repro.start(*command) as process:
        assert installing.wait(60)
        process.send_signal(how)
        process.communicate()
    release.set()
    assert repro(*command).result["outcome"] == "pass"
    assert [(folder / "manifest.json").exists() for folder in environments.iterdir()] == [True]


def test_eight_processes_on_one_home_lose_no_write(repro, index):
    index.add_history("widget", "pp")
    script = repro.script()
    processes = [repro.start("run", script, script, "--with", f"widget==1.{number % 2}") for number in range(8)]
    assert [(process.communicate()[1], process.returncode)[1] for process in processes] == [0] * 8
    assert len(stored_attempts()) == 16


def test_a_full_disk_is_foreseen(repro, index):
    index.add("giant", "1.0", claimed_size=10**15)
    index.serve_metadata = True
    said = repro("run", repro.script(), "--with", "giant==1.0", status=4).stderr
    assert "needs about 2200000.1 GB of disk" in said
    assert not any(name.endswith(".whl") and "giant" in name for name in index.downloads())


def test_a_probe_that_fills_the_disk_is_a_fault_and_not_stored(repro):
    assert "ran out of disk" in repro("run", repro.script("open('/dev/full', 'wb', 0).write(b'x')"), status=4).stderr
    assert stored_attempts() == []


def test_a_script_cannot_reach_the_users_own_pip(repro):
    result = run(repro, "import subprocess, sys\nsys.exit(subprocess.call(['pip', '--version']))", status=1)
    assert "A probe has no pip" in result["detail"]
