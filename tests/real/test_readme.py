import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

ROOT = Path(__file__).parents[2]
# What each command must print, by a word that only it holds.
PRINTS = {
    "repro run": "bug reproduced, as the case expects",
    "repro list": "fixed in 4.56.0",
    "cached_download": "0.26.0",
    "repro grid": "works with transformers",
    "repro api": "4.47.0",
    "repro find": "gemma2-static-cache",
    "repro check": "gemma2-static-cache",
    "repro site": "repro-site",
    "bug.py": "broke in jinja2 3.1.0",
    "--pkg transformers": "fixed in transformers 4.56.0",
}


def test_the_readmes_commands_in_a_fresh_copy(repro):
    tracked = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for name in tracked.splitlines():
        (repro.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repro.folder / name)
    variables = os.environ | {"PATH": f"{repro.folder / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"}
    commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())).splitlines()
    # .ci/run runs the test command itself.
    for command in (each for each in commands if "pytest" not in each):
        done = subprocess.run(["bash", "-c", command], env=variables, capture_output=True, text=True, check=False)
        if "--device cuda" in command and not shutil.which("nvidia-smi"):
            assert (done.returncode, bool(re.search("Docker|GPU", done.stderr))) == (4, True), done.stderr
            continue
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        assert next(words for key, words in PRINTS.items() if key in command) in done.stdout + done.stderr


def test_the_walk_through_prints_what_it_shows(repro):
    page = (ROOT / "docs/walkthrough.md").read_text()
    repro.script(re.search(r"(?s)```python\n(.*?)```", page)[1], "flag.py")
    subprocess.run(["bash", "-c", re.search(r"(?s)```sh\n(.*?)```", page)[1]], check=True)
    steps = re.findall(r"(?s)```console\n\$ repro (.*?)\n(.*?)\n", page)
    assert len(steps) == 5
    for command, answer in steps:
        assert re.sub(r"\d+ known", "", answer) in re.sub(r"\d+ known", "", repro(*shlex.split(command)).stdout)
