"""Telling uv to take torch, and what is built against it, from torch's own index."""

from base64 import b64encode
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from urllib.error import HTTPError

from repro.registry.errors import InputError
from repro.runner.index.settings import Index, IndexSettings

FROM_TORCH_INDEX = (
    *("torch", "torchvision", "torchaudio", "torchtext", "torchao", "torchcodec", "xformers", "torchtune", "torchrec"),
    *("triton", "triton-rocm", "triton-xpu", "pytorch-triton", "pytorch-triton-rocm", "pytorch-triton-xpu"),
    *("fbgemm-gpu", "fbgemm-gpu-genai", "torch-tensorrt", "torcharrow", "torchcsprng", "torchdistx", "torchserve"),
)
"""The packages that uv's --torch-backend takes from there."""
_TIMEOUT_SECONDS = 10


def torch_arguments(settings: IndexSettings, packages: Collection[str]) -> list[str]:
    """`packages` are those that are named. They may bring in others."""
    backend = settings.torch_backend
    if backend is None:
        return []
    if "://" not in backend:
        return ["--torch-backend", backend]
    served = packages
    if not settings.offline:
        with suppress(OSError, InputError):  # uv then uses what it has cached, or says what is wrong.
            served = _served_by(Index.parse(backend))
    # Only these pages: an index of torch builds also has undated copies of numpy and the like.
    # A mirror may have refused us and not uv. The public torchvision beside its torch would then fail for our doing.
    linked = {"torch", *served, *{"torchvision", "torchaudio"}.intersection(packages)}
    names = [name for name in FROM_TORCH_INDEX if name in linked]
    return [f"--find-links={backend.rstrip('/')}/{name}/" for name in names]


@cache
def _served_by(index: Index) -> list[str]:
    """uv fails on a link that leads nowhere."""
    return [name for name in FROM_TORCH_INDEX if _has_page(index, name)]


def _has_page(index: Index, package: str) -> bool:
    from urllib.request import Request, urlopen  # Slow to import. Docker's installer has no other HTTP client.

    request = Request(f"{index.url}{package}/", method="HEAD")
    if index.username or index.password:
        login = b64encode(f"{index.username or ''}:{index.password or ''}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {login}")
    try:
        urlopen(request, timeout=_TIMEOUT_SECONDS).close()
    except HTTPError as error:
        error.close()
        if error.code in (403, 404):  # PyTorch's index answers 403 for what it lacks.
            return False
        raise
    return True
