# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "accelerate"]
#
# [tool.repro]
# title = "from_pretrained fails inside an older accelerate's init_empty_weights: unexpected _is_hf_initialized"
# source = "https://github.com/huggingface/transformers/issues/44291"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "5.2.0" }
# expect = "bug"
# hold = { accelerate = "1.12.0" }
# applies = ["accelerate<1.13"]
# concerns = ["'init_empty_weights'", "'init_on_device'", "'fsdp'", "'cpu_ram_efficient_loading'", "axolotl"]
# kind = "library-bug"
# cause = """transformers marks each loaded parameter with an attribute, _is_hf_initialized. init_empty_weights \
#   builds the parameter again on the meta device, and passes all its attributes to the constructor."""
# departures = ["A tiny Llama with tied embeddings, saved by the script, stands in for Qwen3-0.6B."]
# symptoms = [{ raises = "TypeError", match = "unexpected keyword argument '_is_hf_initialized'" }]
#
# [tool.repro.workarounds]
# new-accelerate = { description = "Upgrade accelerate to 1.13.0.", hold = { accelerate = "1.13.0" } }
# ///
"""Trainers that shard a model load it inside init_empty_weights on all ranks but one, to spare their memory."""

import tempfile

from accelerate import init_empty_weights
from transformers import LlamaConfig, LlamaForCausalLM

config = LlamaConfig(
    vocab_size=32,
    hidden_size=16,
    intermediate_size=32,
    num_hidden_layers=1,
    num_attention_heads=2,
    tie_word_embeddings=True,
)
with tempfile.TemporaryDirectory() as checkpoint:
    LlamaForCausalLM(config).save_pretrained(checkpoint)
    with init_empty_weights():
        model = LlamaForCausalLM.from_pretrained(checkpoint)
assert model.get_input_embeddings().weight.shape == (32, 16)
