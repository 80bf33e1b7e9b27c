"""Naming another machine's platform to uv's resolver."""

import re

from repro.registry.errors import HostFault, InputError
from repro.runner.host import machine

_MACHINES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}
_SYSTEMS = {"darwin": "apple-darwin", "win32": "pc-windows-msvc"}
_GLIBC_MINORS = (17, 28, *range(31, 41))
"""Those for which uv has a name."""


def uv_platform(platform: str) -> str:
    """`platform` is a Host's, such as linux-x86_64-glibc2.36."""
    if not re.fullmatch(r"\w+-\w+(-(glibc2\.\d+|(?!glibc).+))?", platform):
        raise InputError(f"{platform!r} is not a platform.", "Write it like linux-x86_64-glibc2.35 or darwin-arm64.")
    system, processor, *libc = platform.split("-")
    if processor not in _MACHINES or system not in ("linux", *_SYSTEMS):
        raise HostFault(f"uv cannot resolve packages for {platform} from another kind of machine.")
    if system != "linux":
        return f"{_MACHINES[processor]}-{_SYSTEMS[system]}"
    if not "".join(libc).startswith("glibc"):
        return f"{_MACHINES[processor]}-unknown-linux-musl"
    minor = int(libc[0].split(".")[1])
    return f"{_MACHINES[processor]}-manylinux_2_{max((named for named in _GLIBC_MINORS if named <= minor), default=17)}"


def foreign_platform(platform: str) -> str | None:
    """As `Backend.target_platform` answers."""
    return None if platform == machine.platform_name() else uv_platform(platform)
