"""This machine: its kind, and how much of it this process may use."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_MEMORY_PER_PROBE = 2 * 2**30
# Those by which torch and the BLAS libraries choose kernels, and so rounding.
_INSTRUCTION_SETS = ("avx2", "avx512f", "avx512_bf16", "avx512_fp16", "amx_bf16", "asimd", "sve", "bf16")


def platform_name() -> str:
    return "-".join(filter(None, (sys.platform, platform.machine().lower(), "".join(platform.libc_ver()))))


def instruction_set(cpuinfo: str) -> str:
    flags = re.search(r"(?m)^(?:flags|Features)\s*:(.*)$", cpuinfo)
    present = flags[1].split() if flags else []
    return "+".join(name for name in _INSTRUCTION_SETS if name in present) or "baseline"


@cache
def processor_name() -> str:
    try:
        return instruction_set(Path("/proc/cpuinfo").read_text())
    except OSError:
        return platform.processor() or platform.machine()


def allowed_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _limits(cgroups, "cpu.max")
    quotas += [
        [*a, *b]
        for a in _limits(cgroups / "cpu", "cpu.cfs_quota_us")
        for b in _limits(cgroups / "cpu", "cpu.cfs_period_us")
    ]
    return max(1, min([cores, *(int(quota) // int(period) for quota, period in quotas)]))


def allowed_memory(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    limits = _limits(cgroups, "memory.max") + _limits(cgroups / "memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(int(limit) for (limit,) in limits)])


@cache
def parallel_probes() -> int:
    return max(1, min(allowed_cores(), allowed_memory() // _MEMORY_PER_PROBE))


def _limits(root: Path, name: str) -> list[list[str]]:
    """The fields of each such file that sets a limit, in this process's control groups and their parents."""
    folders = {root}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            folders.update(root / level for level in (group, *group.parents))
    found = []
    for folder in folders:
        with suppress(OSError):
            found.append((folder / name).read_text().split())
    return [fields for fields in found if fields and fields[0].isdigit()]
