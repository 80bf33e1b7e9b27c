"""The API history that ships, against changes that are known from the packages' own releases."""

from datetime import date

import pytest

from repro.registry.api.library import SHIPPED, ApiHistory
from repro.registry.diagnosis import diagnose

PACKAGES = """accelerate bitsandbytes datasets diffusers huggingface-hub numpy peft safetensors sentence-transformers
tokenizers torch torchaudio torchvision transformers trl"""

EXPLAINED = {
    "ImportError: cannot import name 'AdamW' from 'transformers'": ("transformers", "removed", "4.50.0"),
    "No module named 'torchvision.transforms.functional_tensor'": ("torchvision", "removed", "0.17.0"),
    "cannot import name 'load_metric' from 'datasets'": ("datasets", "removed", "3.0.0"),
    "AttributeError: module 'torch' has no attribute 'uint64'": ("torch", "added", "2.3.0"),
    "AttributeError: 'DynamicCache' object has no attribute 'seen_tokens'": ("transformers", "removed", "4.54.0"),
    "TypeError: Accelerator.__init__() got an unexpected keyword argument 'dispatch_batches'": (
        "accelerate",
        "removed",
        "1.0.0",
    ),
    "TypeError: MyTrainer.compute_loss() got an unexpected keyword argument 'num_items_in_batch'": (
        "transformers",
        "changed",
        "4.46.0",
    ),
    "bash: huggingface-cli: command not found": ("huggingface-hub", "removed", "1.0.0"),
}
UNEXPLAINED = [
    "RuntimeError: The size of tensor a (7) must match the size of tensor b (5) at non-singleton dimension 1",
    "RuntimeError: Could not infer dtype of NoneType",
    "ValueError: Target modules q not found in the base model. Please check the target modules and try again.",
    """File "/e/site-packages/github/a.py", line 1\nAttributeError: 'User' object has no attribute 'details'""",
    "AttributeError: 'BertModel' object has no attribute 'generate'",
    "INFO optional plugin skipped: No module named 'torch._six'\nRuntimeError: CUDA error: device-side assert",
    """File "/p/main.py", line 1, in <module>\nFileNotFoundError: [Errno 2] No such file or directory: 'hf'""",
    """File "/p/a.py", line 1\ncannot import name 'load_metric' from 'datasets' (/p/datasets/__init__.py)""",
    "AttributeError: 'NoneType' object has no attribute 'shape'",
    "ModuleNotFoundError: No module named 'transformers'",
    "ImportError: cannot import name 'AutoTokeniser' from 'transformers'",
]


@pytest.fixture(scope="module")
def history():
    return ApiHistory([SHIPPED])


def test_every_package_is_read_without_a_gap_since_2023(history):
    assert [package.name for package in history.packages()] == PACKAGES.split()
    for package in history.packages():
        assert not package.is_unfinished
        assert not [release for release in package.releases.values() if release.refused]
        first = package.releases[package.versions[0]]
        assert date.fromisoformat(first.date) < date(2023, 1, 1) or first.version == "0.0.1"


@pytest.mark.parametrize("error", EXPLAINED)
def test_a_known_change_is_named_first(history, error):
    change = diagnose(error, history).blames[0].change
    assert (change.package, change.kind, change.at) == EXPLAINED[error]


@pytest.mark.parametrize("error", UNEXPLAINED)
def test_an_everyday_error_blames_no_release(history, error):
    assert diagnose(error, history).blames == []
