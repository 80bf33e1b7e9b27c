# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "Left padding changes Qwen3.5's output when the batch has one row, in spite of the attention mask"
# source = "https://github.com/huggingface/transformers/pull/46773"
# package = "transformers"
# range = ">=5.2.0"
# reported = { transformers = "5.12.1" }
# expect = "bug"
# applies = ["transformers>=4.57.0"]
# concerns = ["'qwen3.5'", "'qwen3_5'", "'qwen3.6'", "'qwen3-next'", "'qwen3_next'", "'qwen3next'"]
# kind = "library-bug"
# cause = """The linear-attention layers zero the padded positions only if the batch has more than one row. \
#   Otherwise the padding enters their convolution and their recurrent state."""
# departures = [
#   "A tiny model with random weights stands in for Qwen3.5-0.8B. The report's other hybrids are not run.",
#   "The link is a proposed fix, and the release given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = "padding moved the logits by" }]
#
# [tool.repro.workarounds.strip-padding]
# description = "Take the padding off a row that is run alone."
# code = "model(padded[mask.bool()][None])"
# instead_of = "model(padded, attention_mask=mask)"
# ///
"""Masked padding should not change the logits. One padded row is what a fixed length gives, or a batch that is split
into single rows after it was padded."""

import sys

import torch
from transformers import Qwen3_5ForCausalLM, Qwen3_5TextConfig

torch.manual_seed(0)
config = Qwen3_5TextConfig(
    vocab_size=32,
    hidden_size=32,
    intermediate_size=32,
    num_hidden_layers=2,
    layer_types=["linear_attention", "full_attention"],
    linear_key_head_dim=8,
    linear_value_head_dim=8,
    initializer_range=0.3,
)
model = Qwen3_5ForCausalLM(config).eval()
prompt = torch.tensor([[5, 6, 7]])
padded, mask = torch.tensor([[1, 1, 1, 5, 6, 7]]), torch.tensor([[0, 0, 0, 1, 1, 1]])
expected = model(prompt).logits[0, -1]

in_pair = model(padded.repeat(2, 1), attention_mask=mask.repeat(2, 1)).logits[0, -1]
if not torch.allclose(in_pair, expected, atol=1e-3):
    sys.exit(125)  # the padding matters in a larger batch too, which is not this bug

alone = model(padded[mask.bool()][None]) if sys.argv[1:] == ["strip-padding"] else model(padded, attention_mask=mask)
gap = (alone.logits[0, -1] - expected).abs().max().item()
assert gap < 1e-3, f"padding moved the logits by {gap:.3g}"
