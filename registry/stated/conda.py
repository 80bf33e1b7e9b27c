"""Rows of `conda list`, `conda list --export` and `conda list --explicit`, and the specs of an environment.yml."""

import re

from repro.registry.stated.environment import Statements
from repro.registry.stated.labels import WELL_KNOWN, known_as
from repro.registry.stated.requirement_lines import NOT_FROM_AN_INDEX, parsed, take_requirement

_TABLE_ROW = re.compile(
    r"(?i)([\w.-]+)\s+(\d[\w.+!]*)\s+(\w*_\w+|h?[0-9a-f]{7,}|\d+|main|\w*py\w*|mkl|openblas|cuda)(?:\s+(\S+))?"
)
_EXPORT_ROW = re.compile(r"([\w.-]+)=(\d[\w.+!]*)(?:=([\w.]+))?")
_DOTTED_BUILD_ROW = re.compile(r"(?i)([\w.-]+)\s+(\d[\w.+!]*)\s+((?:py|cuda)[\w.]+)(?:\s+(\S+))?")
_ADDRESS = re.compile(r"\w+://\S+/([\w.-]+)-(\d[\w.+!]*)-([\w.]+?)\.(?:conda|tar\.bz2)(?:#\S+)?")
_SPEC = re.compile(
    r"(?:\S+::)?(?P<name>[\w.-]+)(?![\w.-])\s*(?:\*|(?P<operator>[<>!~=]=|[<>=])?\s*"
    r"(?P<version>\d[\w.+!*]*(?:\s*[,|]\s*(?:[<>!~=]+\s*)?\d[\w.+!*]*)*))?(?:[=\s]+(?P<build>[\w.*]+))?"
)
_SPEC_WITH_CHANNEL = re.compile(r"[\w./-]+::[\w.-]+==?\d[\w.+!*]*(=[\w.*]+)?")
_OF_PYTHON = re.compile(r"py(\d|h|pi|_)")
_NO_PYTHON_PACKAGE = "a conda package that is no Python package"
# Where no build says whether a package is Python's. The index has other things under many of these names.
_SYSTEM_PACKAGE = re.compile(
    r"""_.* | lib(?!rosa|cst|rt$|tmux|sass|pysal|cloud|retranslate|mambapy|archive-c|vmaf-).* | .*_(linux|osx|win)-.*
    | (xorg|xcb|aws-c|fonts?|gst|r|mingw|m2w64|msys2|vs20\d\d|cuda(?!-(python|bindings|core|pathfinder)$))[-_].*
    | azure-.*-cpp | .*-mutex | python_abi | pytorch-cuda | cpuonly | cuda | cudatoolkit(-dev)? | cudnn | nccl | magma
    | alsa-lib | aom | arrow-cpp | attr | aws-(checksums|crt-cpp|sdk-cpp) | binutils | blas(-devel)? | (c-)?blosc2?
    | boost-cpp | brotli(-bin)? | bzip2 | c-ares | ca-certificates | cairo | curl | cyrus-sasl | dav1d | dbus
    | expat | ffmpeg | fftw | fmt | fontconfig | freetype | fribidi | gcc | gettext | gflags | giflib | git
    | glib(-tools)? | glog | gmp | gnutls | graphite2 | grpc-cpp | gstreamer | gxx | harfbuzz | hdf[45] | icu
    | (intel|llvm)-openmp | jpeg | keyutils | krb5 | lame | lcms2 | lerc | lz4-c | lzo | mkl(-devel|-include)? | mpc
    | mpfr | mpg123 | mpi | mpich | mysql(-common|-libs)? | ncurses | nettle | nodejs | nspr | nss | ocl-icd
    | openblas | openh264 | openjpeg | openldap | openmpi | openssl | orc | p11-kit | pango | pcre2? | perl | pixman
    | pthread-stubs | qhull | qt6?(-main)? | re2 | readline | s2n | sleef | snappy | sqlite | svt-av1 | tbb | tk
    | tzdata | ucrt | utf8proc | vc | vc14_runtime | wayland | x26[45] | xxhash | xz | yaml(-cpp)? | zeromq
    | zlib(-ng)? | zstd""",
    re.VERBOSE,
)
_INDEX_NAMES = {
    "pytorch": "torch",
    "pytorch-cpu": "torch",
    "pytorch-gpu": "torch",
    "tensorflow-base": "tensorflow",
    "torchtriton": "triton",
    "matplotlib-base": "matplotlib",
    "numpy-base": "numpy",
    "pytables": "tables",
    "msgpack-python": "msgpack",
    "python-xxhash": "xxhash",
    "python-tzdata": "tzdata",
    "brotli-python": "brotli",
    "dask-core": "dask",
    "seaborn-base": "seaborn",
}


def take_conda_row(found: Statements, text: str, line: int | None, *, is_conda: bool) -> bool:
    """Unless the text `is_conda` for sure, only a row whose build names Python is taken for one."""
    if row := _ADDRESS.fullmatch(text):
        is_conda = True
    row = row or _TABLE_ROW.fullmatch(text) or _DOTTED_BUILD_ROW.fullmatch(text) or _EXPORT_ROW.fullmatch(text)
    if not row:
        if with_channel := _SPEC_WITH_CHANNEL.fullmatch(text):
            take_conda_spec(found, text, line)
        return with_channel is not None
    build = (row[3] or "").lower()
    if not (is_conda or _OF_PYTHON.search(build) or "cpython" in build):
        return False
    if not build and row[2].count(".") < 2:
        take_conda_spec(found, text, line)
    else:
        take_conda_package(found, row[1], row[2], build, text, line)
    return True


def take_conda_package(found: Statements, name: str, version: str, build: str, text: str, line: int | None) -> None:
    name = name.lower()
    if name == "python":
        found.state_python(version)
    elif build.startswith("dev_"):
        found.leave_out(text, NOT_FROM_AN_INDEX, line, name)
    elif build.startswith("pypi"):
        found.pin(name, version, text, line)
    elif _is_python_package(name, build):
        found.pin(_INDEX_NAMES.get(name, name), version, text, line)
    else:
        found.leave_out(text, _NO_PYTHON_PACKAGE, line, doubtful=False)


def take_conda_spec(found: Statements, text: str, line: int | None) -> None:
    """What is asked of conda, such as `pytorch::pytorch=2.5.1=*cuda*`, `numpy 1.26.*` or `scipy>=1.11`."""
    spec = _SPEC.fullmatch(text.strip())
    if not spec:
        named = re.match(r"[\w.-]+", text.rpartition("::")[2])
        found.cannot_read(text, line=line, name=_INDEX_NAMES.get(named[0].lower(), named[0]) if named else None)
        return
    name, operator, version, build = spec["name"].lower(), spec["operator"], spec["version"], spec["build"] or ""
    is_equality = version and operator in (None, "=", "==") and not re.search("[,|]", version)
    if is_equality and "*" not in version and (operator == "==" or build or version.count(".") > 1):
        take_conda_package(found, name, version, build, text, line)
    elif name == "python":
        found.state_python(version if is_equality else "")
    elif not _is_python_package(name, build):
        found.leave_out(text, _NO_PYTHON_PACKAGE, line, doubtful=False)
    else:
        name = _INDEX_NAMES.get(name, name)
        if is_equality:
            series = f"{name}=={version.rstrip('.*')}.*"
            found.leave_out(text, "to conda this is any such version", line, name, requirement=series)
        elif requirement := parsed(f"{name}{operator or ''}{version or ''}"):
            take_requirement(found, requirement, text, line)
        else:
            found.cannot_read(text, line=line, name=name)


def _is_python_package(name: str, build: str) -> bool:
    if name in _INDEX_NAMES or known_as(name) in WELL_KNOWN or _OF_PYTHON.search(build):
        return True
    return not _SYSTEM_PACKAGE.fullmatch(name) and (not build or "*" in build)
