# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "No Llama or Qwen model can be built on an older torch: ALL_PARALLEL_STYLES is None"
# source = "https://github.com/VainF/Torch-Pruning/issues/486"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "4.52.3" }
# expect = "bug"
# hold = { torch = "2.3.1" }
# applies = ["torch<2.5"]
# concerns = ["transformers", "peft", "vllm", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl"]
# kind = "library-bug"
# cause = """transformers defines its table of tensor-parallel styles only when torch is new enough, but \
#   post_init looks the model's plan up in it regardless."""
# departures = ["A tiny Llama is built from a config, where the reporter loads Qwen2 on torch 2.3.0."]
# symptoms = [{ raises = "TypeError", match = "argument of type 'NoneType' is not iterable" }]
#
# [tool.repro.workarounds.new-torch]
# description = "Upgrade torch to 2.5.1."
# hold = { torch = "2.5.1" }
# ///
"""Constructing a model, which from_pretrained also does, fails in post_init although no tensor parallelism is used."""

from transformers import LlamaConfig, LlamaModel

config = LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
assert LlamaModel(config).num_parameters() > 0
