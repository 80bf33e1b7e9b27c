# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers", "peft", "torchao"]
#
# [tool.repro]
# title = "No LoRA can be made or loaded while an older torchao is installed, even if nothing uses it"
# source = "https://github.com/PrunaAI/pruna/pull/630"
# package = "peft"
# range = ">=0.14.0"
# reported = { peft = "0.19.0" }
# expect = "bug"
# hold = { torch = "2.13.0", torchao = "0.15.0" }
# applies = ["torchao<0.16"]
# concerns = ["peft", "'peft'", "'load_adapter'", "'add_adapter'", "'lora'", "unsloth", "axolotl"]
# kind = "library-bug"
# cause = """For each layer, peft asks whether torchao is available. That check raises an error, and does not answer \
#   no, if torchao is older than peft's minimum. Google Colab comes with such a torchao."""
# departures = ["One linear layer stands in for the Stable Diffusion model into which the reporter loads a LoRA."]
# symptoms = [
#   { raises = "ImportError", match = 'version of torchao\.\s+Found version \S+ but only versions above 0\.16' },
# ]
#
# [tool.repro.workarounds.newer-torchao]
# description = "Upgrade torchao."
# hold = { torchao = "0.17.0" }
# ///
"""LoRA should attach to an unquantised layer, whatever else is installed."""

import logging

import torch

# Importing a newer torchao makes torch log deprecations that have nothing to do with this.
logging.getLogger("torch.utils._pytree").setLevel(logging.ERROR)

from peft import LoraConfig, get_peft_model  # noqa: E402

model = get_peft_model(torch.nn.Sequential(torch.nn.Linear(4, 4)), LoraConfig(r=2, target_modules=["0"]))
assert model.get_nb_trainable_parameters()[0] == 16
assert model(torch.ones(1, 4)).shape == (1, 4)
