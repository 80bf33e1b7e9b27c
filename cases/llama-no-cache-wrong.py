# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "setuptools<80"]
#
# [tool.repro]
# title = "Llama generates wrong text when the cache is turned off, even in float32"
# source = "https://github.com/huggingface/transformers/issues/30347"
# package = "transformers"
# range = ">=4.36.0"
# reported = { transformers = "4.39.3" }
# expect = "bug"
# related = ["bf16-cache-drift"]
# concerns = ["'generate'", "'pipeline'", "'use_cache'", "'cache_position'", "trl + 'PPO'"]
# kind = "library-bug"
# cause = """generate keeps passing the position of the newest token alone, as cache_position, although without a \
#   cache the model is given the whole sequence. The causal mask is built from that one position."""
# departures = [
#   "A tiny float32 Llama with random weights stands in for Llama 2 7B in float16 on a GPU.",
#   "It uses eager attention, on which more releases are affected than on the default, sdpa.",
#   "The reporter ran a development build between 4.39.3 and 4.40.0.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the second token's logits are off by" }]
#
# [tool.repro.workarounds.use-cache]
# description = "Leave use_cache on while generating."
# code = "model.generate(..., use_cache=True)"
# instead_of = "model.generate(..., use_cache=False)"
# ///
"""The logits that generate uses for its second token should be those of a plain forward pass over the same tokens.
Turning the cache off is common after training with gradient checkpointing."""

import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

workaround = sys.argv[1] if len(sys.argv) > 1 else None
torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=64,
    hidden_size=32,
    intermediate_size=32,
    num_hidden_layers=2,
    num_attention_heads=2,
    initializer_range=0.3,
    eos_token_id=None,
    attn_implementation="eager",
)
model = LlamaForCausalLM(config).eval()
prompt = torch.arange(3, 15)[None]
generated = model.generate(
    prompt,
    attention_mask=torch.ones_like(prompt),
    max_new_tokens=2,
    do_sample=False,
    pad_token_id=0,
    use_cache=workaround == "use-cache",
    output_scores=True,
    return_dict_in_generate=True,
)
expected = model(generated.sequences[:, :-1]).logits[:, -1]
gap = (generated.scores[1] - expected).abs().max().item()
assert gap < 1e-3, f"the second token's logits are off by {gap:.3g}"
