# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft", "setuptools<80"]
#
# [tool.repro]
# title = "add_weighted_adapter makes rsLoRA adapters too strong, by the square root of their rank"
# source = "https://github.com/huggingface/peft/pull/3449"
# package = "peft"
# range = ">=0.8.0"
# reported = { peft = "0.19.1" }
# expect = "bug"
# related = ["peft-negative-weight"]
# concerns = ["'add_weighted_adapter'"]
# kind = "library-bug"
# cause = """The new adapter gets lora_alpha equal to its rank, so that its scaling is 1, but it also inherits \
#   use_rslora, which divides by the rank's square root instead."""
# departures = ["The report names no release: the one given is the newest of its day."]
# symptoms = [{ raises = "AssertionError", match = "a weight of 1 scaled the adapter by" }]
# ///
"""Combining one adapter with a weight of 1 should give that adapter back."""

import torch
from peft import LoraConfig, get_peft_model

torch.manual_seed(0)
layer = torch.nn.Sequential(torch.nn.Linear(32, 32))
model = get_peft_model(layer, LoraConfig(r=16, target_modules=["0"], init_lora_weights=False, use_rslora=True))
model.add_weighted_adapter(["default"], [1.0], "combined", combination_type="cat")

original, combined = (layer[0].get_delta_weight(name) for name in ("default", "combined"))
factor = combined.norm() / original.norm()
assert torch.allclose(combined, original, atol=1e-5), f"a weight of 1 scaled the adapter by {factor:.2f}"
