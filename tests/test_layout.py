"""The rules of the source tree, and what the wheel must hold."""

import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
SOURCE = ["registry", "runner", "site", "cli"]
SHIPPED = [*SOURCE, "cases", "docker"]


def test_imports_follow_the_layers_and_have_no_cycle(tmp_path):
    # From another folder, since our `site` and `docker` would hide the real ones.
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", ROOT / "pyproject.toml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_class_name_has_one_meaning():
    source = "".join(path.read_text() for folder in SOURCE for path in (ROOT / folder).rglob("*.py"))
    names = Counter(re.findall(r"(?m)^class ([A-Z]\w*)", source))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_wheel_holds_every_module_and_asset_and_stays_small(tmp_path):
    for name in SHIPPED:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {f"repro/{path.relative_to(tmp_path).as_posix()}" for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([find_uv_bin(), "build", "--wheel", "--quiet", "--no-cache"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("repro/")} == expected
    assert next(tmp_path.glob("dist/*.whl")).stat().st_size < 15_000_000
