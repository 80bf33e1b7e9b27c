# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft"]
#
# [tool.repro]
# title = "add_weighted_adapter ignores the sign of a negative weight"
# source = "https://github.com/huggingface/peft/issues/3004"
# package = "peft"
# range = ">=0.17.1"
# reported = { peft = "0.18.0" }
# expect = "bug"
# related = ["peft-rslora-combine"]
# concerns = ["'add_weighted_adapter'"]
# kind = "library-bug"
# cause = """The linear combination multiplies both LoRA matrices by the signed root of the weight, so the sign \
#   cancels in their product. Releases that take no negative weight at all cannot be tested."""
# departures = ["The report has no script: this one does what it describes, on one linear layer."]
# symptoms = [{ raises = "AssertionError", match = "a weight of -1 scaled the adapter by" }]
#
# [tool.repro.workarounds.cat]
# description = 'Pass combination_type="cat".'
# code = 'model.add_weighted_adapter(..., combination_type="cat")'
# instead_of = 'model.add_weighted_adapter(..., combination_type="linear")'
# ///
"""Task arithmetic subtracts an adapter by giving it a negative weight. A weight of -1 should negate its effect."""

import sys

import torch
from peft import LoraConfig, get_peft_model

combination = "cat" if sys.argv[1:] == ["cat"] else "linear"
torch.manual_seed(0)
layer = torch.nn.Sequential(torch.nn.Linear(8, 8))
model = get_peft_model(layer, LoraConfig(r=4, target_modules=["0"], init_lora_weights=False))
try:
    # Two entries, because peft combines a single one linearly whatever is asked.
    model.add_weighted_adapter(["default", "default"], [-1.0, 0.0], "negated", combination_type=combination)
except ValueError as refusal:
    print(f"This release refuses negative weights: {refusal}")
    sys.exit(125)

original, negated = (layer[0].get_delta_weight(name) for name in ("default", "negated"))
factor = (negated * original).sum() / original.square().sum()
assert torch.allclose(negated, -original, atol=1e-5), f"a weight of -1 scaled the adapter by {factor:+.2f}"
