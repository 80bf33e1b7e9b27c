# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "No transformers model can be imported on an older torch: name 'Replicate' is not defined"
# source = "https://github.com/kijai/ComfyUI-Florence2/issues/156"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "4.52.2" }
# expect = "bug"
# hold = { torch = "2.3.1" }
# applies = ["torch<2.5"]
# related = ["llama-init-old-torch"]
# concerns = [
#   "transformers", "peft", "trl", "diffusers", "sentence_transformers", "setfit", "vllm", "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """transformers imports torch's Replicate only from torch 2.5 on, but a table of tensor-parallel styles \
#   calls it in a class body, which runs on import whatever the torch."""
# departures = [
#   "Only the import that Florence-2's code fails at is run.",
#   "The release given is the one that has the code of the reporter's traceback.",
# ]
# symptoms = [{ raises = "NameError", match = "name 'Replicate' is not defined" }]
#
# [tool.repro.workarounds.newer-torch]
# description = "Upgrade torch."
# hold = { torch = "2.5.1" }
# ///
"""The base class of every model should import on any torch that transformers says it can use."""

import sys

import torch
from transformers import is_torch_available

if not is_torch_available():
    print("this transformers does not support this torch at all")
    sys.exit(125)

from transformers.modeling_utils import PreTrainedModel

assert issubclass(PreTrainedModel, torch.nn.Module)
