"""Failures that are the doing of the host or of our own containment, and not of any release."""

import re

from repro.registry.model import Ending, Evidence

_NETWORK_TYPES = {
    *("gaierror", "NameResolutionError", "ProxyError", "OfflineModeIsEnabled", "LocalEntryNotFoundError"),
    *("ConnectTimeout", "ConnectTimeoutError"),
}
_NETWORK_WORDS = re.compile(
    r"couldn't connect to '?https?://|Couldn't reach .* on the Hub|[Oo]ffline mode is enabled|HF_HUB_OFFLINE"
    "|outgoing traffic has been disabled|Network is unreachable|Temporary failure in name resolution"
    "|Name or service not known|Could not resolve host"
)
_OUTAGE_WORDS = re.compile(
    r"\b(429|50[0234]) (Client|Server) Error|(Client|Server) error '(429|50[0234]) |HTTP Error (429|50[0234])"
    "|Max retries exceeded|Read timed out|Connection (refused|reset|aborted)"
)
DISK_FULL = re.compile("No space left on device|Disk quota exceeded|not enough space on the disk")
_NO_GPU_WORDS = re.compile("No CUDA GPUs are available|Found no NVIDIA driver|No GPU found|CUDA is required but not")


def ran_out_of_disk(evidence: Evidence) -> bool:
    return _says(evidence, DISK_FULL)


def lacked_network(evidence: Evidence) -> bool:
    types = {name for raised in evidence.exceptions for name in raised.types}
    return _says(evidence, _NETWORK_WORDS) or bool(types & _NETWORK_TYPES)


def met_an_outage(evidence: Evidence) -> bool:
    """For a probe that was allowed the network."""
    return lacked_network(evidence) or _says(evidence, _OUTAGE_WORDS)


def tells_of_an_outage(text: str) -> bool:
    return bool(_NETWORK_WORDS.search(text) or _OUTAGE_WORDS.search(text))


def containment_cause(evidence: Evidence, withheld_variables: set[str], withheld_files: set[str]) -> str | None:
    """Why this failure is of our making, with the remedy; None if nothing suggests that it is.

    `withheld_variables` are set for the user but not for the probe; `withheld_files` are the names of files that lie
    beside the script, or in the user's working folder, but not beside the probe.
    """
    if evidence.ending in (Ending.MEMORY, Ending.PROCESSES) or evidence.signal == "SIGKILL":
        return "it was killed for what it used. Raise the limit with --memory"
    if lacked_network(evidence):
        return "it tried to reach the network or the Hugging Face Hub, which a probe may not. Allow that with --hub"
    if _says(evidence, _NO_GPU_WORDS):
        return "it wants a GPU, and a CPU probe sees none. Use --device cuda"
    for raised in evidence.exceptions:
        named = set(re.findall(r"[\w.-]+", raised.message))
        # Short names such as `_` or `CI` would be found in any message.
        if variables := sorted(name for name in named & withheld_variables if len(name) > 4 and name.isupper()):
            return f"it reads {variables[0]}, which a probe is not given. Pass it with --pass-env {variables[0]}"
        if {"OSError", "ImportError"}.intersection(raised.types):
            paths = re.findall(r"'(?:<probe>/(?:work|home)/|\./)?([^'/]+)", raised.message)
            wanted = {*paths, *(f"{path}.py" for path in paths if "ImportError" in raised.types)}
            if files := sorted(wanted & withheld_files):
                return f"it reads {files[0]}, and a probe runs in a folder of its own. Add --include {files[0]}"
        if "EOFError" in raised.types and "reading a line" in raised.message:
            return "it waits for keyboard input, and a probe has none. Remove the prompt"
        if "Read-only file system" in raised.message:
            return "it writes outside its own folder, which a container forbids. Write to the working folder"
    return None


def _says(evidence: Evidence, words: re.Pattern[str]) -> bool:
    if evidence.exit_code == 0:
        return False
    # Earlier output may be a warning about something that the script survived.
    texts = [raised.message for raised in evidence.exceptions] or [evidence.output[-1000:]]
    return any(words.search(text) for text in texts)
