"""Running uv, and understanding its answers."""

from repro.runner.uv.command import (
    BUILD_TOOLS_DATE,
    NETWORK_VARIABLES,
    OLDEST_TOOLS,
    OLDEST_TOOLS_PYTHONS,
    TORCH_BUILDS,
    Uv,
    cutoff_arguments,
)
from repro.runner.uv.failure import DISK_REMEDY, Refusal
from repro.runner.uv.pythons import MINORS, Interpreter, Pythons
from repro.runner.uv.torch_index import FROM_TORCH_INDEX, torch_arguments
