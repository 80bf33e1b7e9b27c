# /// script
# requires-python = ">=3.9"
# dependencies = ["torch"]
#
# [tool.repro]
# title = "scaled_dot_product_attention on CPU turns a NaN query into zeros, which hides a diverged run"
# source = "https://github.com/pytorch/pytorch/issues/141128"
# package = "torch"
# range = ">=2.3.1"
# reported = { torch = "2.5.1" }
# expect = "bug"
# concerns = [
#   "'scaled_dot_product_attention'", "'sdpa'", "'MultiheadAttention'", "'multi_head_attention_forward'",
#   "torch + 'Transformer'", "transformers", "diffusers", "timm", "peft", "trl", "sentence_transformers", "setfit",
#   "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """To give zeros for a fully masked row, the CPU kernel looks for rows whose largest score is minus \
#   infinity. A row of NaN is taken for one of them."""
# symptoms = [{ raises = "AssertionError", match = "attention over a NaN query gave numbers" }]
# ///
"""NaN should pass through attention as through any other operation, so that a check on the loss notices it."""

import torch

torch.manual_seed(0)
key, value = torch.randn(2, 2, 4, 16, 8)
query = torch.full_like(key, float("nan"))
output = torch.nn.functional.scaled_dot_product_attention(query, key, value)
assert output.isnan().all(), f"attention over a NaN query gave numbers, such as {output.flatten()[0].item()}"
