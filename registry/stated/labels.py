"""Versions in words: `transformers env`, torch's collect_env, issue templates and prose."""

import re
from collections.abc import Sequence
from itertools import groupby

from packaging.utils import canonicalize_name

from repro.registry.stated.environment import Statements

VERSION = r"v?\d+\.\d[\w.+!-]*(?<![.-])"
# "name: 1.2" is as often a loss or a learning rate, so alone, and without the word "version", only these count.
WELL_KNOWN = frozenset(
    """accelerate bitsandbytes datasets deepspeed diffusers evaluate flash-attn flax fsspec huggingface-hub jax jaxlib
    keras lightning numpy optimum pandas peft pyarrow pytorch-lightning safetensors scikit-learn scipy
    sentence-transformers sentencepiece tensorflow timm tokenizers torch torchao torchaudio torchvision transformers
    triton trl unsloth vllm xformers""".split()  # noqa: SIM905
)
_ALIASES = {
    "pytorch": "torch",
    "sklearn": "scikit-learn",
    "hf-hub": "huggingface-hub",
    "dateutil": "python-dateutil",
    "bs4": "beautifulsoup4",
    "lxml-etree": "lxml",
    "pil": "pillow",
    "yaml": "pyyaml",
    "skimage": "scikit-image",
}
_PROSE = frozenset(
    "after and at before from in is of on or python release since than to until using version was with".split()  # noqa: SIM905
)
_NO_PACKAGES = frozenset(
    """cuda cudnn driver gcc clang cmake libc glibc os kernel rocm hip miopen nccl nvcc ubuntu windows macos linux conda
    docker runtime platform system model the my this nvidia gpu api xpu metadata
    os-release libhdf5 libnetcdf llvm openssl""".split()  # noqa: SIM905
)
_LABELLED = re.compile(
    rf"(?i)(?P<name>[a-z][\w.-]*|huggingface hub)(?P<says>(?:\s+|\.__)version(?:__)?)?(?:\s*\([^)]*\))?"
    rf"(?:\s*[:=|]\s*|\s+(?:is\s+|-\s+)?)['\"]?(?P<version>{VERSION})['\"]?(?:\s*[(\[].*)?[,;.]?"
)
_MENTION = re.compile(
    rf"""(?i)(?<![\w/.-])([a-z][\w-]*)(?:\[[\w,-]*\])?(?:\s+version)?"""
    rf"""(\s?[<>~=!]=\s?|\s?=>\s?|["']?\s?[:=,;|<>@]\s?["']?[=^~]*|\s\(|\sis\s|[\s-])({VERSION})"""
)
_KEY_WITH_VERSION = re.compile(r"""["']?([\w.-]+)["']?\s*[=:]\s*[\[{].*\d\.\d""")
_LABEL = re.compile(r"[A-Za-z][\w .?()-]{0,40}:(\s|$)")
_RELEASE_VALUE = re.compile(r":\s*v?\d+\.\d+\.\d")


def known_as(label: str) -> str:
    name = canonicalize_name("-".join(label.split()))
    return _ALIASES.get(name, name)


def take_labelled(found: Statements, text: str, line: int, *, among_versions: bool = False) -> bool:
    match = _LABELLED.fullmatch(text)
    if not match:
        return False
    name, version = known_as(match["name"]), match["version"]
    is_setting = match["name"].isupper() and "_" in match["name"]
    if name == "python":
        found.state_python(version.lstrip("vV"))
    elif name in _NO_PACKAGES:
        found.leave_out(text, "not a Python package", line, doubtful=False)
    elif name in _PROSE or not (match["says"] or name in WELL_KNOWN or (among_versions and not is_setting)):
        return False
    elif re.fullmatch(r"(?i)v?\d+\.\d+(\.x)?", version) and name in WELL_KNOWN:
        series = version.lower().lstrip("v").removesuffix(".x")
        found.leave_out(text, "names a series, not one release", line, name, requirement=f"{name}=={series}.*")
    else:
        found.pin(name, version, text, line)
    return True


def version_blocks(lines: Sequence[str]) -> set[int]:
    """The line numbers of each run of `label: value` that holds several releases, as in `pandas.show_versions`."""
    numbers: set[int] = set()
    for is_run, group in groupby(enumerate(lines, 1), lambda pair: bool(_LABEL.match(pair[1]))):
        run = dict(group)
        if is_run and sum(1 for text in run.values() if _RELEASE_VALUE.search(text)) > 1:
            numbers.update(run)
    return numbers


def note_mentions(found: Statements, text: str, line: int) -> None:
    """A sentence may as well speak of a version that works, so what it names is never taken."""
    is_package = {}
    for label, joint, version in _MENTION.findall(text):
        name = known_as(label)
        if name in WELL_KNOWN or joint == "==" or version.count(".") > 1:
            is_package[name] = name in WELL_KNOWN or joint == "=="
    if (key := _KEY_WITH_VERSION.match(text)) and known_as(key[1]) in WELL_KNOWN:
        is_package[known_as(key[1])] = True
    for name, doubtful in is_package.items():
        if not (found.has(name) or name in _NO_PACKAGES or name in _PROSE):
            reason = f"mentions {name} in passing; state it as {name}==VERSION"
            found.cannot_read(text, reason, line, name, doubtful=doubtful)
    if re.fullmatch(r"(?i)(version\W+)?v?\d+\.\d+\.\d\S*", text):
        found.cannot_read(text, "a version of no named package", line, doubtful=False)
