import pytest

from repro.runner.host.platforms import uv_platform
from repro.runner.host.process import Stop
from repro.runner.index.settings import discover_indexes
from repro.runner.uv.command import Uv


@pytest.mark.parametrize(
    ("platform", "tag"),
    [
        ("linux-x86_64-glibc2.36", "manylinux_2_35_x86_64"),
        ("linux-x86_64-glibc2.30", "manylinux_2_28_x86_64"),
        ("linux-aarch64-glibc2.99", "manylinux_2_39_aarch64"),
        ("linux-x86_64", "musllinux_1_2_x86_64"),
        ("darwin-arm64", "macosx_11_0_arm64"),
        ("win32-amd64", "win_amd64"),
    ],
)
def test_uv_finds_another_platforms_wheels(repro, index, tmp_path, platform, tag):
    index.add("widget", "1.0", tag=f"py3-none-{tag}")
    index.add("widget", "2.0", tag="py3-none-manylinux_2_37_x86_64")
    uv = Uv(discover_indexes(), tmp_path / "uv", Stop())
    resolved = uv.run("pip", "compile", "in", f"--python-platform={uv_platform(platform)}", files={"in": "widget"})
    assert "widget==1.0" in resolved
