"""Failures that are the doing of the host or of our own containment, and not of any release."""

import re
import shlex
from collections.abc import Container, Iterator, Sequence
from pathlib import PurePosixPath

from repro.registry.model import Ending, Evidence, Raised, Symptom, errors_of

_NETWORK_TYPES = {
    *("gaierror", "NameResolutionError", "ProxyError", "OfflineModeIsEnabled", "LocalEntryNotFoundError"),
    *("ConnectTimeout", "ConnectTimeoutError"),
}
_NETWORK_WORDS = re.compile(
    r"couldn't connect to '?https?://|Couldn't reach .* on the Hub|[Oo]ffline mode is enabled|HF_HUB_OFFLINE(?!': )"
    "|outgoing traffic has been disabled|Network is unreachable|Temporary failure in name resolution"
    "|Name or service not known|Could not resolve host"
)
_PASSING_STATUS = "(408|429|50[0234]|52[0-4])"
_OUTAGE_WORDS = re.compile(
    rf"\b{_PASSING_STATUS} (Client|Server) Error|(Client|Server) error '{_PASSING_STATUS} |HTTP Error {_PASSING_STATUS}"
    "|Max retries exceeded|Read timed out|Connection (refused|reset|aborted|broken)"
    "|EOF occurred in violation of protocol"
    # The Hub's downloaders that are not written in Python.
    "|CAS (service error|Client Error).*(Request failed after|error sending request|server error|429 Too Many)"
    "|error occurred while downloading using `hf_transfer`"
)
# Of requests, urllib3, httpx, aiohttp and http.client. Their messages may say no more than "timed out".
_OUTAGE_TYPES = re.compile(
    r"\b(ReadTimeout|ReadTimeoutError|WriteTimeout|ChunkedEncodingError|IncompleteRead|RemoteDisconnected"
    r"|RemoteProtocolError|ConnectError|ServerDisconnectedError|ServerTimeoutError|ClientPayloadError|FSTimeoutError)\b"
)
DISK_FULL = re.compile("No space left on device|Disk quota exceeded|not enough space on the disk")
_NO_GPU_WORDS = re.compile("No CUDA GPUs are available|Found no NVIDIA driver|No GPU found|CUDA is required but not")
# The Hub's errors name it where it is set, and never where it is wanted.
_NO_REMEDY = {"HF_HUB_ENABLE_HF_TRANSFER"}
_NO_REPOSITORY = re.compile(r"not a git repository|'git'.* exit status 128")
_MISSING_WORDS = re.compile(r"(?i)no such file|not found|not exist|(unable to|cannot|can't|could ?n.t) (find|open)")
# The signals that people, schedulers and the kernel stop a process with, and the statuses that a shell gives for them.
_STOPPING = {"SIGHUP": 129, "SIGINT": 130, "SIGKILL": 137, "SIGTERM": 143}
_CHILD_STOPPED = re.compile(r"(?:died with <Signals\.|terminated with signal )(SIG[A-Z]+)")


def outside_kill(evidence: Evidence, symptoms: Sequence[Symptom] = ()) -> str | None:
    """The signal that stopped the script or its child, unless a symptom expects just that. A crash is no such kill."""
    names = [evidence.signal, *(name for name, status in _STOPPING.items() if status == evidence.exit_code)]
    for raised in evidence.exceptions[:1]:
        names += ["SIGINT"] if "KeyboardInterrupt" in raised.types else _CHILD_STOPPED.findall(raised.message)
    name = next((name for name in names if name in _STOPPING), None)
    if name is None:
        return None
    expected = (
        name == symptom.signal or name in (symptom.match or "") or _STOPPING[name] == symptom.exit
        for symptom in symptoms
    )
    return None if any(expected) else name


def does_not_compile(evidence: Evidence) -> bool:
    """Whether Python refused the script itself. A SyntaxError in anything that the script ran has frames."""
    return any(
        {"SyntaxError", "Exception"} <= set(raised.types) and not raised.frames for raised in evidence.exceptions[:1]
    )


def ran_out_of_disk(evidence: Evidence) -> bool:
    return _says(evidence, DISK_FULL)


def lacked_network(evidence: Evidence) -> bool:
    types = {name for raised in errors_of(evidence) for name in raised.types}
    return _says(evidence, _NETWORK_WORDS) or bool(types & _NETWORK_TYPES)


def met_an_outage(evidence: Evidence) -> bool:
    """For a probe that was allowed the network."""
    # httpx's ReadError is told by its bases, since tarfile has one too.
    by_type = any(
        _OUTAGE_TYPES.search(" ".join(raised.types)) or {"NetworkError", "TransportError"} <= set(raised.types)
        for raised in errors_of(evidence)
    )
    return by_type or lacked_network(evidence) or _says(evidence, _OUTAGE_WORDS)


def tells_of_an_outage(text: str) -> bool:
    return bool(_NETWORK_WORDS.search(text) or _OUTAGE_WORDS.search(text) or _OUTAGE_TYPES.search(text))


def containment_cause(evidence: Evidence, withheld_variables: set[str], withheld_files: Container[str]) -> str | None:
    """Why this failure is of our making, with the remedy; None if nothing suggests that it is.

    `withheld_variables` are set for the user but not for the probe; `withheld_files` are the paths of files that lie
    beside the script, or in the user's working folder, but not beside the probe.
    """
    if evidence.ending in (Ending.MEMORY, Ending.PROCESSES):
        return "it was killed for what it used. Raise the limit with --memory"
    if lacked_network(evidence):
        return "it tried to reach the network or the Hugging Face Hub, which a probe may not. Allow that with --hub"
    if _says(evidence, _NO_GPU_WORDS):
        return "it wants a GPU, and a CPU probe sees none. Use --device cuda"
    if cause := missing_file(evidence, withheld_files):
        return cause
    for raised in errors_of(evidence):
        named = set(re.findall(r"[\w.-]+", raised.message)) - _NO_REMEDY
        # Short names such as `_` or `CI` would be found in any message.
        if variables := sorted(name for name in named & withheld_variables if len(name) > 4 and name.isupper()):
            return f"it reads {variables[0]}, which a probe is not given. Pass it with --pass-env {variables[0]}"
        if "EOFError" in raised.types and "reading a line" in raised.message:
            return "it waits for keyboard input, and a probe has none. Remove the prompt"
        if "Read-only file system" in raised.message:
            return (
                "it writes outside its own folder, which a container forbids. Write to the working folder."
                " If it replaces a large file of a project, leave that out with --omit"
            )
    return None


def missing_file(evidence: Evidence, withheld_files: Container[str]) -> str | None:
    """The part of `containment_cause` that is about files."""
    for raised in errors_of(evidence):
        if file := next((path for path in _missing_paths(raised) if path in withheld_files), None):
            return f"it reads {file}, and a probe runs in a folder of its own. Add --include {shlex.quote(file)}"
        above = re.search(
            r"'(?:<probe>/work/(?=\.\.)|(<probe>/)(?!work|home|tmp))?((?(1)|\.\./)[^']+)'", raised.message
        )
        if (
            above
            and "FileNotFoundError" in raised.types
            and (file := f"{'../' if above[1] else ''}{above[2]}") in withheld_files
        ):
            return f"it reads {file}, and a probe has only a copy of its own folder. Read it by its absolute path"
    if _says(evidence, _NO_REPOSITORY) and ".git" in withheld_files:
        return "it asks git about the project, and a snapshot has no repository. Add --include .git"
    return None


def _missing_paths(raised: Raised) -> Iterator[str]:
    """The relative paths that it may be about, each after the folders that hold it."""
    is_import = "ImportError" in raised.types
    if not (is_import or "OSError" in raised.types or _MISSING_WORDS.search(raised.message)):
        return
    quoted = [text for _, text in re.findall(r"""(['"`])(.+?)\1""", raised.message)]
    # Libraries that are not written in Python often give the path bare. Any word might be a file's name, though.
    words = [word.strip("""'"`.,:;()[]""") if word[:2] != "./" else word for word in raised.message.split()]
    bare = [word for word in words if len(words) == 1 or re.search(r"\w[./]\w", word)]
    for text in (*quoted, *bare, raised.message):
        path = PurePosixPath(re.sub(r"^(file://)?<probe>/(work|home)/", "", text))
        if not path.is_absolute() and ".." not in path.parts:
            yield from ("/".join(path.parts[: depth + 1]) for depth in range(len(path.parts)))
            yield from [f"{path}.py"] if is_import else []


def _says(evidence: Evidence, words: re.Pattern[str]) -> bool:
    texts = [raised.message for raised in errors_of(evidence)]
    if evidence.exit_code != 0 and not evidence.exceptions:
        # Earlier output may be a warning about something that the script survived.
        texts.append(evidence.output[-1000:])
    return any(words.search(text) for text in texts)
