"""Telling uv to take torch, and what is built against it, from torch's own index."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache

from repro.registry.errors import InputError
from repro.runner.index.settings import Index, IndexSettings

FROM_TORCH_INDEX = (
    *("torch", "torchvision", "torchaudio", "torchtext", "torchao", "torchcodec", "xformers", "torchtune", "torchrec"),
    *("triton", "triton-rocm", "triton-xpu", "pytorch-triton", "pytorch-triton-rocm", "pytorch-triton-xpu"),
    *("fbgemm-gpu", "fbgemm-gpu-genai", "torch-tensorrt", "torcharrow", "torchcsprng", "torchdistx", "torchserve"),
)
"""The packages that uv's --torch-backend takes from there."""


def torch_arguments(settings: IndexSettings, packages: Collection[str]) -> list[str]:
    """`packages` are those that are named. They may bring in others."""
    backend = settings.torch_backend
    if backend is None:
        return []
    if "://" not in backend:
        return ["--torch-backend", backend]

    def is_there(name: str) -> bool:
        if not settings.offline:
            with suppress(OSError, InputError):  # uv has what it cached, or says what is wrong.
                return _has_page(backend, name)
        return name in packages

    # Only these pages: an index of torch builds also has undated copies of numpy and the like.
    names = [name for name in FROM_TORCH_INDEX if name == "torch" or is_there(name)]
    return [f"--find-links={backend.rstrip('/')}/{name}/" for name in names]


@cache
def _has_page(address: str, package: str) -> bool:
    """uv fails on a link that leads nowhere."""
    from repro.runner.index.client import TIMEOUT_SECONDS, session_for  # Slow to import.

    index = Index.parse(address)
    with session_for(index, index.url, retries=0) as session:
        response = session.head(f"{index.url}{package}/", timeout=TIMEOUT_SECONDS, allow_redirects=True)
    if response.status_code in (403, 404):  # PyTorch's index answers 403 for what it lacks.
        return False
    response.raise_for_status()
    return True
